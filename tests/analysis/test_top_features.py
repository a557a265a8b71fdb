import math

import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.analysis.importance import top_slots
from tests.refit import mail


def test_features_are_ranked_by_their_gain_when_present():
    top = mail().top_features("spam")
    assert top.index.tolist() == ["prize", "cash", "win", "now", "lunch", "team"]
    assert top["prize"] == pytest.approx(math.log2(7 * 2 / 3 + 1))
    assert mail().top_features("ham", 2).index.tolist() == ["lunch", "team"]


def test_a_column_stands_for_its_strongest_value():
    frame = pd.DataFrame({"colour": ["red", "red", "blue", "blue"], "y": ["p", "p", "p", "q"]})
    model = nbx.explainer(frame, label="y", categories="colour")
    top = top_slots(model.model, "p")
    assert [model.data.features.describe(slot) for slot in top.slots] == ["colour = red"]
    assert top.counts.tolist() == [2]
