import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.data.words import word_spans, words
from tests.io.files import features_of
from tests.refit import quick


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Win £5 CASH, a 2nd_time!", ["win", "cash", "2nd", "time"]),
        ("ﬁne ＣＡＳＨ x²", ["fine", "cash", "x2"]),
        ("Cafe\u0301 café", ["café", "café"]),
        ("Привет, κόσμε 😀", ["привет", "κόσμε"]),
        ("हिन्दी भाषा है", ["हिन्दी", "भाषा", "है"]),
        ("كَتَبَ الدرس", ["كَتَبَ", "الدرس"]),
        ("我爱北京。好", ["我爱", "爱北", "北京", "好"]),
        ("ｺｰﾋｰを飲む", ["コーヒー", "を飲", "飲む"]),
        ("iPhone手机 한국어", ["iphone", "手机", "한국어"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        ("İ cash", ["cash"]),
        ("ﬁne ㎡ CASH", ["ﬁne", "㎡", "CASH"]),
        ("Cafe\u0301 😀 ok", ["Cafe\u0301", "ok"]),
    ],
)
def test_highlights_cover_the_words_as_written(text, covered):
    assert [text[start:end] for start, end, _ in word_spans(text)] == covered


@quick
@given(st.text(st.characters(max_codepoint=0x4FF)) | st.text("aİß_1 ½€’😀é\u0301好コΣ"))
def test_the_quick_ways_find_the_words_that_are_highlighted(text):
    assert words(text) == [span.piece for span in word_spans(text)]


def test_a_tokenizer_replaces_the_default_for_rows_queries_and_highlights():
    frame = pd.DataFrame({"text": ["C++ a A", "$5"], "y": [0, 1]})
    data = nbx.load(frame, label="y", text="text", tokenizer=str.split)
    assert features_of(data, 0) == ["A", "C++", "a"]
    assert data.featurizer.encode("C++ c++").ignored == ("c++",)
    assert data.featurizer.columns["text"].locate("x C++")[1][1] == (2, 5, "C++")
    with pytest.raises(nbx.NbxError, match="list of strings"):
        nbx.load(frame, label="y", text="text", tokenizer=str.lower)


def test_tokens_split_at_the_separator_and_stay_as_typed():
    frame = pd.DataFrame({"tags": ["a<b&c| $5 and $6 ||=1+1", "x;y"], "y": [0, 1]})
    data = nbx.load(frame, label="y", tokens="tags", separator="|")
    assert features_of(data, 0) == ["$5 and $6", "=1+1", "a<b&c"]
    assert features_of(data, 1) == ["x;y"]
    assert features_of(nbx.load(frame, label="y", tokens="tags"), 1) == ["x", "y"]
