import pandas as pd
from hypothesis import given
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from nbx_widgets.analysis.rows import twin_groups
from tests.refit import mail, quick, worlds


def test_groups_that_disagree_come_first_and_removed_rows_do_not_count():
    added = [
        ("cash win", "spam"),
        ("Win cash!", "spam"),
        ("lunch team", "spam"),
        ("win team", "ham"),
    ]
    data = mail().edit(add=added).edit(remove=[5]).data
    groups = [(group.rows.tolist(), group.disagree) for group in twin_groups(data)]
    assert groups == [([3, 9], True), ([0, 7, 8], False)]


@quick
@given(worlds())
def test_the_twins_of_a_row_are_those_with_its_features(world):
    groups = world.explainer().duplicates().group
    for row_id, row in world.training.items():
        expected = [k for k, other in world.training.items() if other.cells == row.cells]
        found = groups.index[groups == groups.get(row_id)].tolist()
        assert (found or [row_id]) == expected


def test_other_amounts_make_another_row_for_a_model_that_reads_them():
    texts, kinds = ["win cash", "cash win", "win cash cash", "team"], ["spam", "ham"] * 2
    fitted = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, kinds)
    assert nbx.explainer(fitted, texts, kinds).duplicates().index.tolist() == [0, 1]


def test_duplicates_are_listed_by_row_id():
    assert mail().duplicates().empty
    assert mail().edit(add=[("Cash! Win!", "ham")]).duplicates().to_dict("index") == {
        1: {"group": 1, "label": "spam", "disagree": True},
        8: {"group": 1, "label": "ham", "disagree": True},
    }


def test_numbers_compare_by_value_and_not_by_their_bin():
    sizes = [*range(40), 7]
    frame = pd.DataFrame({"size": sizes, "note": "Hello!", "y": [n // 20 for n in sizes]})
    frame.loc[40, "note"] = "hello"
    twins = nbx.explainer(frame, label="y", numbers="size", text="note").duplicates()
    assert twins.index.tolist() == [7, 40]
