"""The search box of every list of rows, against pandas."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbx_widgets as nbx
from tests.refit import quick
from tests.ui.screen import Screen

PEOPLE = pd.DataFrame(
    {
        "note": ["red car", "blue car", "red van", "cart", "van", "scar", "red", "car"],
        "Age": [61, 9, 60, None, 100, 35.5, -2, 61],
        "Sex": ["male", "female", "Male", "female", None, "male", "female", "male"],
        "line of work": ["salt and pepper", "salt", "oil, gas", "salt"] * 2,
        "y": "a",
    },
    index=list("pqrstuvw"),
)


def everyone():
    """On the list of all those people."""
    frame = pd.concat([PEOPLE, PEOPLE[:2].assign(y="b").set_axis(["x", "z"])])
    roles = {"text": "note", "numbers": "Age", "categories": "Sex"}
    screen = Screen(nbx.dashboard(frame, label="y", **roles)).go("Model")
    screen.press("a", "weakest")
    return screen


@pytest.fixture(scope="module")
def screen():
    return everyone()


def found(screen, text):
    screen.set("Search or filter", text)
    return "".join(sorted(screen.listed()))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Age > 60", "ptw"),
        ("age>=60", "prtw"),
        ("AGE ≤ -2", "v"),
        ("Age = 35.5", "u"),
        ("Age = (missing)", "s"),
        ("Age > 60 and sex = MALE", "pw"),
        ("Age > 60, Sex == 'male'", "pw"),
        ("Sex <> male", "qstv"),
        ("line of work = salt and pepper", "pt"),
        ("line of work = salt and pepper and Age < 100", "p"),
        ("line of work = oil, gas", "rv"),
        ("red and Age > 0", "pr"),
        ("van red", "r"),
        ("Age >", "pqrstuvw"),
    ],
)
def test_a_filter_finds_its_rows(screen, text, rows):
    assert (found(screen, text), screen.texts("caution")) == (rows, [])


CONDITIONS = st.tuples(st.sampled_from(["<", "<=", "==", ">=", ">"]), st.sampled_from([-2, 9, 60]))


@settings(quick, max_examples=30)
@given(st.lists(CONDITIONS, min_size=1, max_size=3))
def test_conditions_on_a_number_agree_with_pandas(screen, conditions):
    text = " and ".join(f"Age {sign} {number}" for sign, number in conditions)
    assert found(screen, text) == "".join(PEOPLE.query(text).index)


@pytest.mark.parametrize(
    ("text", "problem"), [("Agee > 1", "'Age'"), ("Sex > 1", "no numbers"), ("Age > old", "'old'")]
)
def test_a_slip_is_named_and_leaves_the_list(screen, text, problem):
    assert found(screen, text) == "pqrstuvw"
    assert problem in screen.text("caution")


@pytest.mark.parametrize("text", ["{}", "Age > {}", "Sex = {}", "{} == 1"])
def test_a_filter_is_never_evaluated(screen, text, tmp_path):
    found(screen, text.format(f"open({str(tmp_path / 'made')!r}, 'w').close()"))
    assert (screen.message, list(tmp_path.iterdir())) == ("", [])
    found(screen, "Age > 30 + 30")
    assert "30 + 30" in screen.text("caution")


@settings(quick, max_examples=40)
@given(st.lists(st.sampled_from([*"=<>!,;&'\"([\\* ", " and ", "Age", "Sex", "1"])).map("".join))
def test_no_text_makes_it_fail(screen, text):
    found(screen, text)
    assert screen.message == ""


def test_whole_words_come_first_then_beginnings(screen):
    screen.set("Search or filter", "car")
    assert screen.listed()[-2:] == ["s", "u"]


def test_a_heading_sorts_numbers_as_numbers_both_ways():
    screen = everyone()
    screen.set("Search or filter", "Age > -5")
    for is_falling in (False, True):
        screen.press("Age", "sorter")
        assert PEOPLE.Age[screen.listed()].tolist() == sorted(
            PEOPLE.Age.dropna(), reverse=is_falling
        )
