"""What pandas, R, databases and people add to a table changes nothing that is learnt."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nbx_widgets as nbx

TABLE = pd.DataFrame(
    {
        "label": ["ham"] * 20 + ["spam"] * 20,
        "text": ["team lunch"] * 18 + ["win some cash"] * 22,
        "size": [np.nan, *(np.arange(39) % 7 + 0.5)],
    }
)
SAMPLED = TABLE.set_axis(np.arange(40) * 37 + 5).sample(frac=1, random_state=0)
CSV = TABLE.to_csv(index=False)
NUMBERS = TABLE.assign(label=[0] * 20 + [1] * 20)[["text", "label", "size"]]


def learnt(source, label="label"):
    data = nbx.load(source, label=label)
    return data.sizes.tolist(), sorted(data.features.names)


@pytest.mark.parametrize(
    "content",
    [
        SAMPLED.to_csv(),
        SAMPLED.to_csv(index_label=False),
        TABLE.to_csv(index=False, sep="\t", na_rep="\\N"),
        CSV + "\nSource: a survey\n",
        CSV + "(40 rows affected)\n",
        NUMBERS.to_csv(index=False) + f",20,{TABLE['size'].sum()}\n",
    ],
    ids=["index", "R", "database", "source", "row count", "sums"],
)
def test_the_clean_result(content, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    assert learnt(tmp_path / "t.csv") == learnt(TABLE)


def test_two_columns_between_spaces(tmp_path):
    TABLE[["text", "label"]].to_csv(tmp_path / "t", sep=" ", index=False)
    assert learnt(tmp_path / "t") == learnt(TABLE[["text", "label"]])


def test_a_footnote_with_a_comma_under_numbers(tmp_path):
    wide = TABLE.assign(a="x", b="y").rename_axis("id")
    (tmp_path / "t").write_text(wide.to_csv() + "\nSource: a survey, 2020\n")
    assert len(nbx.load(tmp_path / "t", label="label").frame) == 40


def test_numbered_columns_beside_an_index(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (40, 5)), SAMPLED.index)
    frame.to_csv(tmp_path / "t")
    assert learnt(tmp_path / "t", 4) == learnt(frame, 4)


@pytest.mark.parametrize("last", ["spam,,", ",win cash,", ",,3.5"])
def test_a_last_row_with_one_cell_is_still_data(last, tmp_path):
    (tmp_path / "t").write_text(f"{CSV}{last}\n")
    assert len(nbx.load(tmp_path / "t", label="label").frame) == 41


def test_a_lone_label_gets_a_note():
    frame = pd.concat([TABLE, TABLE, TABLE[:1].assign(label="spma")], ignore_index=True)
    assert any("only one row" in n and "'spma'" in n for n in nbx.load(frame, label="label").notes)


def test_json_by_column_says_how_to_save_it(tmp_path):
    TABLE.to_json(tmp_path / "t")
    with pytest.raises(nbx.NbxError, match='orient="records"'):
        nbx.load(tmp_path / "t", label="label")


def test_a_vocabulary_names_columns_by_its_values():
    counts, labels = sparse.csr_array([[1, 0], [0, 1]]), ["a", "b"]
    data = nbx.load(counts, label=labels, feature_names={"second": 1, "first": 0})
    assert nbx.explainer(data).explain("first").favourite == "a"
    with pytest.raises(nbx.NbxError, match="order"):
        nbx.load(counts, label=labels, feature_names={"first", "second"})
