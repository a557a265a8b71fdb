import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

import nbx_widgets as nbx
from tests.io.files import MAIL, features_of, labels_of, read

FRAME = pd.DataFrame({"text": ["win cash", "team lunch"], "y": ["spam", "ham"]}, index=[7, 3])
COUNTS = np.array([[2, 1, 0, 0], [0, 0, 1, 1], [1, 0, 3, 0]])
TOKENS, LABELS = ["win", "cash", "team", "lunch"], ["spam", "ham", "ham"]


def test_a_file_a_table_and_a_frame_give_the_hand_worked_probability(write):
    for source in (write(MAIL), str(write(MAIL)), read(MAIL), pd.read_csv(write(MAIL))):
        model = nbx.explainer(nbx.load(source, label="LABEL"), smoothing=1)
        assert model.explain("").probabilities["spam"] == pytest.approx(128 / 371)


def test_rows_are_found_by_a_frames_index_and_never_by_position():
    model = nbx.explainer(FRAME, label="y", text="text")
    assert model.explain_row(3, held_out=False).favourite == "ham"
    assert model.rows_with("cash").index.tolist() == [7]
    with pytest.raises(nbx.NbxError, match="no row with the id 0"):
        model.explain_row(0)


@pytest.mark.parametrize(("cells", "ids"), [("7 3", [7, 3]), ("007 3", ["007", "3"])])
def test_an_id_column_names_the_rows(write, cells, ids):
    first, second = cells.split()
    path = write(f"id,text,y\n{first},win cash,p\n{second},team win,q\n")
    assert nbx.load(path, label="y", id="id").frame.index.tolist() == ids
    assert nbx.load(path, label="y").frame.index.tolist() == [1, 2]


def test_kinds_mix_and_gaps_are_values_or_nothing():
    frame = pd.DataFrame(
        {
            "text": ["win cash", None],
            "tags": ["cash; new", np.nan],
            "colour": ["red", None],
            "size": [1.5, np.nan],
            "y": [0, 1],
        }
    )
    before = frame.copy()
    data = nbx.load(frame, "y", text="text", tokens="tags", categories="colour", numbers="size")
    expected = ["cash (tags)", "cash (text)", "colour = red", "new", "size = 1.5", "win"]
    assert features_of(data, 0) == expected
    assert features_of(data, 1) == ["colour = (missing)", "size = (missing)"]
    pd.testing.assert_frame_equal(frame, before)


def test_headings_of_several_levels_are_joined():
    frame = FRAME.set_axis(pd.MultiIndex.from_tuples([("mail", "body"), ("y", "")]), axis=1)
    assert features_of(nbx.load(frame, label="y", text="mail body"), 0) == ["cash", "win"]


def test_a_link_is_a_web_address_with_a_place_for_the_cell():
    data = nbx.load(FRAME, label="y", links={"TEXT": "https://example.org/{}"})
    assert data.links == {"text": "https://example.org/{}"}
    for url in ("javascript:alert({})", "file:///{}", "//example.org/{}", "https://example.org"):
        with pytest.raises(nbx.NbxError, match="http:// or https://"):
            nbx.load(FRAME, label="y", links={"text": url})


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (FRAME, {"text": "txet"}, "no column 'txet'. Did you mean 'text'"),
        (FRAME, {"label": None}, "Name the column to predict"),
        (FRAME, {"text": "y"}, "is the label"),
        (FRAME, {"text": "text", "tokens": "text"}, "Choose one"),
        (FRAME, {"sheet": 1}, "describes a file"),
        (FRAME.iloc[:0], {}, "no rows"),
        (FRAME, {"new_label": "team"}, "only one of them"),
        (FRAME.set_axis([1, 1]), {}, "Two rows have the id 1"),
        (FRAME.assign(key=["a", None]), {"id": "key"}, "Row 3 has no id"),
        (FRAME.assign(text="!"), {"text": "text"}, "no words"),
        (FRAME.assign(text=[[1], [2]]), {"numbers": "text"}, "holds numbers"),
        (FRAME, {"links": {"text": 5}}, "http://"),
        ("no such file.csv", {}, "Cannot open"),
        ([1, 2], {}, "not list"),
    ],
)
def test_bad_input_says_what_to_do(source, options, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.load(source, **{"label": "y", **options})


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_a_matrix_gives_scikit_learns_probabilities(form):
    data = nbx.load(form(COUNTS), label=LABELS, feature_names=TOKENS)
    model = nbx.explainer(data, smoothing=1)
    expected = BernoulliNB().fit(COUNTS, LABELS).predict_proba([[0, 1, 1, 0]])[0]
    for query in (["cash", "TEAM"], np.array([0, 1, 1, 0])):
        assert model.explain(query).probabilities[["ham", "spam"]].tolist() == pytest.approx(
            expected
        )


def test_stored_zeros_and_repeats_are_read_rightly_and_left_alone():
    matrix = sparse.csr_array(([1, 0, 1, 1], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    data = nbx.load(matrix, label=pd.Series(["p", "q"], index=[7, 3]))
    assert data.count().tolist() == [[0, 0], [0, 1], [1, 0]]
    assert (data.id_of(0), features_of(data, 0)) == (7, ["x2"])
    assert matrix.indices.tolist() == [2, 0, 2, 1]


def test_a_matrixs_columns_stay_apart_when_their_names_differ_only_in_case():
    data = nbx.load(sparse.csr_array(np.eye(2)), label=[0, 1], feature_names=["US", "us"])
    assert [data.featurizer.encode([name]).slots.tolist() for name in ("US", "us")] == [[0], [1]]


def test_a_matrix_takes_queries_and_edits():
    matrix = sparse.csr_array(COUNTS)
    data = nbx.load(matrix, label=LABELS, feature_names=TOKENS, queries=matrix[[0]])
    assert labels_of(data) == [*LABELS, None]
    model = nbx.explainer(data).edit(add=[(["prize"], "spam")], drop_features=["team"])
    assert model.explain_row("query 1").favourite == "spam"
    assert sorted(model.data.features.names) == ["cash", "lunch", "prize", "win"]


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (COUNTS, {"label": LABELS[:2]}, "3 rows, but label has 2"),
        (COUNTS, {"feature_names": TOKENS[:3]}, "4 columns"),
        (COUNTS, {"feature_names": list("abca")}, "'a' twice"),
        (COUNTS, {"text": "a"}, "cannot be applied to a matrix"),
        (-COUNTS, {}, "holds -3"),
        (COUNTS * np.nan, {}, "holds nan"),
    ],
)
def test_a_bad_matrix(counts, options, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.load(sparse.csr_array(counts), **{"label": LABELS, **options})
