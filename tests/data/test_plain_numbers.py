"""Columns that are read in one go come out as those that are read cell by cell."""

from unittest.mock import patch

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.table import Table

PLAIN = ["0", "1", "2", "17", "-3", "0.5", "1.234", "12.25", "1e3", "2.5E-07", "", "NA", "NaN"]
COLUMNS = st.one_of(
    st.lists(st.sampled_from(PLAIN[:5] + PLAIN[-3:]), min_size=12, max_size=12),
    st.lists(st.sampled_from(["1.234", "7.500", "3"]), min_size=12, max_size=12),
    st.lists(st.sampled_from(PLAIN), min_size=12, max_size=12),
    st.lists(st.sampled_from(["1,5", "2,25", "007", "3"]), min_size=12, max_size=12),
    st.permutations(list(map(str, range(12)))),
)


def outcome(content, decimal):
    try:
        data = nbx.load(read_table(content), "y", decimal=decimal)
    except nbx.NbxError as error:
        return str(error)
    return data.featurizer.columns, data.matrix.toarray().tolist(), data.notes


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(["a", "b", "user id"]), COLUMNS, min_size=1),
    st.sampled_from(",;"),
    st.sampled_from([None, ".", ","]),
)
def test_the_same_kinds_bins_and_notes(columns, delimiter, decimal):
    table = pd.DataFrame(columns).assign(y=["no", "yes"] * 6)
    content = table.to_csv(sep=delimiter, index=False).encode()
    quick = outcome(content, decimal)
    with patch.object(Table, "plain", {}):
        assert outcome(content, decimal) == quick


def test_which_columns_are_plain():
    plain = read_table(b"a,b,c,y\n1.5,007,$2,no\nNA,1,3,yes\n-2e3,2,4,no\n").plain
    assert list(plain) == ["a"]
    assert str(plain["a"].numbers.tolist()) == "[1.5, nan, -2000.0]"
