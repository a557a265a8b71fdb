from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.data.features import Changes
from tests.refit import TOKENS, assert_agrees, items, mail, quick, with_counts, worlds

MORE_TOKENS = [*TOKENS, "new", "newer"]
MORE_LABELS = ["a", "b", "d", "e", "f", None]


def random_edit(draw, world, dropped, next_id):
    """The arguments of an edit, and the world after it."""
    coloured = next(iter(world.rows.values())).colour is not None
    ids, contents = st.sampled_from(list(world.rows)), items(coloured, MORE_LABELS, MORE_TOKENS)
    remove = draw(st.sets(ids, max_size=2))
    relabel = draw(st.dictionaries(ids, st.sampled_from(MORE_LABELS), max_size=2))
    replaced = draw(st.dictionaries(ids, contents, max_size=2))
    remove -= {*relabel, *replaced}
    added = draw(st.lists(contents, max_size=2))
    spare = [*sorted(world.tokens - {"aa"}), *(["colour"] if world.colours else [])]
    drop = draw(st.sets(st.sampled_from(spare), max_size=1)) if spare else set()

    rows = dict(world.without(*remove).rows)
    rows |= {key: replace(item, label=rows[key].label) for key, item in replaced.items()}
    rows |= {key: replace(rows[key], label=label) for key, label in relabel.items()}
    rows |= dict(enumerate(added, next_id))
    dropped |= drop
    training = [row for row in rows.values() if row.label]
    tokens = world.tokens.union(*(row.tokens for row in training)) - dropped
    colours = world.colours | {row.colour for row in training if row.colour}
    arguments = {
        "remove": remove,
        "relabel": relabel,
        "replace": {key: item.cells for key, item in replaced.items()},
        "add": [(item.cells, item.label) for item in added],
        "drop_features": drop,
    }
    colours = frozenset() if "colour" in dropped else colours
    return arguments, replace(world, rows=rows, tokens=tokens, colours=colours)


@quick
@given(worlds(), st.data())
def test_a_run_of_edits_equals_a_refit_and_leaves_the_original_alone(start, data):
    original = start.explainer()
    frame_before = original.data.frame.copy()
    query = data.draw(items(bool(start.colours), tokens=MORE_TOKENS))
    world, model, dropped = start, original, set()
    for _ in range(3):
        arguments, world = random_edit(data.draw, world, dropped, 10 + len(model.data.codes))
        if len(world.labels) < 2:
            with pytest.raises(nbx.NbxError, match="needs two labels"):
                model.edit(**arguments)
            break
        model = model.edit(**arguments)
        assert set(model.data.features.names) - {"colour"} == world.tokens
        assert_agrees(model.explain(query.cells), world, query)
        for row_id, row in world.rows.items():
            if rest := world.held_out(row_id):
                assert_agrees(model.explain_row(row_id), rest, row)
            cells = model.data.frame.loc[row_id].dropna().to_dict()
            assert cells == row.cells | ({"label": row.label} if row.label else {})
    assert_agrees(original.explain(query.cells), start, query)
    pd.testing.assert_frame_equal(original.data.frame, frame_before)
    assert (original.data.matrix != start.explainer().data.matrix).nnz == 0


def test_relabelling_copies_neither_the_matrix_nor_the_vocabulary():
    model = mail()
    edited = model.edit(relabel={7: "spam"}, remove=[1])
    assert edited.data.matrix is model.data.matrix
    assert edited.data.features is model.data.features


def test_an_id_is_never_used_twice():
    model = mail().edit(remove=[7], add=[("team", "ham")])
    model = model.edit(remove=[8], add=[("cash", "spam")])
    assert model.explain_row(9).query.cells["text"] == "cash"


def test_added_rows_get_their_id_in_the_id_column():
    frame = pd.DataFrame({"key": ["p", "added-1"], "text": ["aa", "bb"], "y": [1, 2], "n": [5, 6]})
    model = nbx.explainer(frame, label="y", text="text", id="key")
    edited = model.edit(add=[("cc", "10"), (frame.iloc[0], "2")])
    assert edited.labels == (1, 2, 10)
    assert edited.data.to_frame().astype(object).fillna("").to_numpy().tolist()[2:] == [
        ["added-2", "cc", 10, ""],
        ["added-3", "aa", 2, 5],
    ]


def test_a_label_is_known_in_any_spelling_that_load_would_merge():
    assert mail().edit(relabel={7: " SPAM"}).data.sizes.tolist() == [3, 4]


def test_a_categorical_label_column_takes_a_new_label():
    frame = mail().data.frame.astype({"label": "category"})
    model = nbx.explainer(frame, label="label", text="text")
    edited = model.edit(relabel={1: "scam"}, add=[("now", "other")])
    assert edited.data.frame["label"][[1, 8]].tolist() == ["scam", "other"]


def test_a_list_of_tokens_brings_its_new_ones():
    edited = mail().edit(add=[(["win", "jackpot"], "spam")])
    assert edited.rows_with("jackpot")["text"].tolist() == ["win jackpot"]


def test_a_new_token_never_renames_an_old_one():
    frame = pd.DataFrame({"text": ["aa", "bb"], "tags": ["cc", "dd"], "y": ["p", "q"]})
    model = nbx.explainer(frame, label="y", text="text", tokens="tags")
    edited = model.edit(replace={0: {"text": "aa", "tags": "aa"}})
    assert list(edited.data.features.names) == ["aa", "bb", "cc", "dd", "aa (tags)"]


def test_toggles_are_written_into_the_text():
    model = mail().edit(replace={7: "Win CASH, right now! Cash."})
    toggled = model.what_if(model.explain_row(7), Changes(add=("team",), remove=("cash",)))
    for content in (toggled, toggled.changes):
        edited = model.edit(replace={7: content})
        assert edited.data.frame.loc[7, "text"] == "Win , right now! . team"
        assert edited.rows_with("cash").index.tolist() == [1, 3]
        assert edited.rows_with("team").index.tolist() == [4, 5, 7]


def test_bins_stay_fixed():
    frame = pd.DataFrame({"size": range(20), "y": ["p", "q"] * 10})
    model = nbx.explainer(frame, label="y", numbers="size")
    edited = model.edit(add=[(1000.5, "p")], remove=range(8))
    assert edited.data.features.values == model.data.features.values
    assert edited.rows_with("size", 19)["size"].tolist() == [16, 17, 18, 19, 1000.5]


def test_a_bin_that_is_named_is_written_as_a_number():
    frame = pd.DataFrame({"size": range(20), "y": ["p", "q"] * 10})
    edited = nbx.explainer(frame, label="y", numbers="size").edit(replace={0: "over 15"})
    assert edited.rows_with("size", 19)["size"].tolist() == [16, 16, 17, 18, 19]


def test_a_dropped_token_stays_dropped():
    edited = mail().edit(drop_features="win").edit(add=[("win", "spam"), (["win"], "ham")])
    assert "win" not in edited.data.features.names
    assert edited.explain("win lunch").ignored == ["win"]


def test_an_explanation_follows_the_edits_with_its_toggles():
    model = mail()
    toggled = model.what_if(model.explain_row(7), Changes(add=("team",), remove=("cash",)))
    edited = model.edit(drop_features=["cash"], relabel={7: "spam"})
    expected = edited.edit(remove=[7]).explain("win now team")
    assert edited.explain(toggled).chances == pytest.approx(expected.chances)


def test_priors_set_by_hand_have_none_for_a_new_label():
    model = mail()
    model = with_counts(model, fixed_prior=np.log2([0.9, 0.1]))
    with pytest.raises(nbx.NbxError, match="none for 'scam'"):
        model.edit(relabel={1: "scam"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"remove": [99]}, "no row with the id 99"),
        ({"remove": [2, 3]}, "only the label 'ham'"),
        ({"relabel": {1: "ham"}}, "has been removed"),
        ({"remove": [2], "relabel": {2: "ham"}}, "both removed and changed"),
        ({"relabel": [2]}, "mapping by row id"),
        ({"relabel": {2: ["ham"]}}, "one word or number"),
        ({"add": ("win", "spam")}, "pairs"),
        ({"drop_features": ["wim"]}, "Did you mean 'win'"),
        ({"drop_features": ["win", "cash", "prize", "now", "team", "lunch"]}, "every feature"),
    ],
)
def test_a_bad_edit_is_refused_with_advice(arguments, message):
    with pytest.raises(nbx.NbxError, match=message):
        mail().edit(remove=[1]).edit(**arguments)
