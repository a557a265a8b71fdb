"""The wording claims no more than the numbers do."""

import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.analysis.performance import share
from nbx_widgets.views.verdict import verdict
from nbx_widgets.views.wording import percent
from tests.refit import mail, quick


def model_of(*texts):
    frame = pd.DataFrame({"text": texts, "y": ["spam", "ham"]})
    return nbx.explainer(frame, label="y", text="text")


@quick
@given(st.floats(0, 1) | st.floats(0.998, 1) | st.floats(0, 0.002))
def test_a_probability_never_reads_100_or_0_percent(probability):
    shown = float(re.search(r"[\d.]+", percent(probability))[0])
    assert 0 < shown < 100
    assert shown == pytest.approx(100 * probability, abs=0.10001)


@pytest.mark.parametrize(
    ("part", "text"), [(0, "0%"), (1, "<1%"), (110, "11%"), (999, ">99%"), (1000, "100%")]
)
def test_a_count_reads_100_or_0_percent_only_when_it_is(part, text):
    assert share(part, 1000) == text


def test_a_probability_that_is_one_in_floating_point_is_still_not_certain():
    words = " ".join(f"word{number}" for number in range(2000))
    explanation = model_of(words, "lunch").explain(words)
    assert explanation.probabilities.tolist() == [1, 0]
    assert verdict(explanation).headline == "spam, >99.9%"


def test_a_tie_is_called_a_tie():
    sentence = str(verdict(model_of("cash", "lunch").explain("cash lunch")))
    assert sentence.startswith("A tie between ham and spam, 50.0% each")


def test_the_worked_examples_verdict():
    assert str(verdict(mail().explain("win lunch"))) == (
        "ham, 90.5%: well ahead of spam, mostly because of “lunch” and the absence of “prize”."
    )
