"""On a cluster, every answer is the one that the same table gives in memory."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

import nbx_widgets as nbx
from nbx_widgets.analysis.confidence import held_out as held_out_of
from tests.io.partitioned.tables import CUTS, ROLES, cut, tickets

CLOSE = {"rtol": 0, "atol": 1e-9}
pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture(scope="module", params=["proportional", 0.5])
def pair(cluster, request):
    sources = cut(tickets(), CUTS), tickets()
    return [nbx.explainer(source, smoothing=request.param, **ROLES) for source in sources]


def assert_same_model(ours, theirs):
    assert ours.labels == theirs.labels
    assert list(ours.data.features.names) == list(theirs.data.features.names)
    assert ours.data.features.values == theirs.data.features.values
    assert ours.data.notes == theirs.data.notes
    assert np.array_equal(ours.model.counts.table, theirs.model.counts.table)
    assert_frame_equal(ours.suspects(), theirs.suspects(), **CLOSE)


def test_vocabulary_spellings_counts_and_suspects(pair):
    assert_same_model(*pair)
    assert len(pair[0].labels) == 5
    assert {"EVEN", "Tied", "disk (tags)"} <= set(pair[0].data.features.names)
    assert not {"unseen", "novel"} & set(pair[0].data.features.names)


def test_the_held_out_record(pair):
    ours, theirs = (held_out_of(model.model) for model in pair)
    assert pair[0].accuracy == pair[1].accuracy
    for name in ("rows", "given", "predicted", "lead", "probability"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))


def test_a_test_table(pair):
    assert_frame_equal(*(model.evaluate(tickets()) for model in pair))


def test_a_typed_query(pair):
    ours, theirs = (m.explain({"body": "disk full", "tags": "VIP", "site": "Lima"}) for m in pair)
    assert_series_equal(ours.probabilities, theirs.probabilities, **CLOSE)
    assert ours.to_html() == theirs.to_html()
    assert_series_equal(pair[0].information, pair[1].information)
    assert_series_equal(pair[0].top_features("legal"), pair[1].top_features("legal"))
    assert pair[0].why_not(ours, "legal").add == pair[1].why_not(theirs, "legal").add


@pytest.mark.parametrize("row", ["t0", "t7", "t30", "t33", "t53", "t89"])
def test_a_row_and_the_influence_on_it(pair, row):
    ours, theirs = (model.explain_row(row) for model in pair)
    assert (ours.row, ours.ignored) == (theirs.row, theirs.ignored)
    assert_series_equal(ours.probabilities, theirs.probabilities, **CLOSE)
    assert_series_equal(
        pair[0].influence(ours, "legal", "sales"),
        pair[1].influence(theirs, "legal", "sales"),
        **CLOSE,
    )


@pytest.mark.parametrize("asked", [("vpn",), ("late",), ("site", "lima"), ("site",)])
def test_rows_with(pair, asked):
    assert_frame_equal(*(model.rows_with(*asked) for model in pair))


@pytest.mark.parametrize("text", ["t70", "t7", "DISK vpn", "lima", "nowhere"])
def test_search(pair, text):
    assert np.array_equal(*(model.data.search.find(text) for model in pair))


def test_whole_numbers_as_labels_lists_as_tokens_and_a_tokenizer():
    frame = pd.DataFrame(
        {
            0: [1, 2, None, 2, 1, 10],
            1: [["a", "B"], [], ["c"], ["b"], None, ["B", "a"]],
            2: ["x-y", "y", "z", "", "X-x", "y-y"],
        },
        index=[9, 4, 7, 1, 3, 2],
    )
    roles = {"label": 0, "tokens": 1, "text": 2, "tokenizer": lambda text: text.split("-")}
    assert_same_model(nbx.explainer(cut(frame, [0, 2, 6]), **roles), nbx.explainer(frame, **roles))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_files_whose_index_starts_again_are_counted_from_1(tmp_path, kind):
    for part, start in enumerate([0, 30, 60]):
        rows = tickets()[start : start + 30].reset_index(drop=True)
        getattr(rows, f"to_{kind}")(tmp_path / f"{part}.{kind}", index=False)
    source, roles = getattr(dd, f"read_{kind}")(tmp_path / f"*.{kind}"), ROLES | {"id": None}
    ours = nbx.explainer(source, **roles)
    theirs = nbx.explainer(source.compute().set_axis(range(1, 91)), **roles)
    assert "counted from 1" in ours.data.notes[0]
    assert_frame_equal(ours.suspects(), theirs.suspects(), **CLOSE)
    assert_frame_equal(ours.rows_with("vpn"), theirs.rows_with("vpn"))
    assert ours.explain_row(71).query.cells["key"] == "t70"
    assert np.array_equal(ours.data.search.find("71"), theirs.data.search.find("71"))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 90), max_size=5), st.permutations(range(90)))
def test_any_order_and_any_cuts(cuts, order):
    frame = tickets().iloc[order]
    source = cut(frame, [0, *sorted(cuts), 90])
    assert_same_model(nbx.explainer(source, **ROLES), nbx.explainer(frame, **ROLES))


@pytest.mark.parametrize("form", [list, tuple, np.array, lambda ids: list(np.array(ids))])
def test_lists_that_dask_turned_into_text_are_still_tokens(form):
    lists = [form(ids) for ids in ([101, 104], [101, 7], [104, 7], [5, 7])]
    frame = pd.DataFrame({"ids": lists, "y": [0, 0, 1, 1]})
    sources = dd.from_pandas(frame, npartitions=2), frame
    assert_same_model(*(nbx.explainer(own, label="y", tokens="ids") for own in sources))
