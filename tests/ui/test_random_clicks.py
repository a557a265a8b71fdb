"""No sequence of clicks may fail unexpectedly, or draw anything that is not a number."""

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.test_counts import SIZES, counts
from tests.ui.fitted import CHANCE, FITTED, LINE, THREE, X, on_numbers
from tests.ui.screen import Screen, messages, never_retraining
from tests.ui.using import click_at_random


def mixed():
    frame = pd.DataFrame(
        {
            "note": ["big win", "", "win cash", "red cash", "big red", "big win", "cash", "red"],
            "tags": ["x; y", "x", "", "y; win", "x", "x; y", "z", "z"],
            "colour": ["red", "blue", None, "red", "green", "red", "blue", "red"],
            "size": [1, 2.5, 3, None, 8, 1, 4, 5],
            "grade": [10, 2, 2, 10, 3, 2, 10, None],
        },
        index=list("abcdefgh"),
    )
    kinds = {"text": "note", "tokens": "tags", "categories": "colour", "numbers": "size"}
    return nbx.dashboard(frame, label="grade", **kinds)


def on_text(**options):
    return nbx.dashboard(messages(), label="label", text="text", **options)


BUILT_IN = {
    "text": lambda: on_text(smoothing=1),
    "text with a test set": lambda: on_text(test=messages().replace("team", "cash", regex=True)),
    "mixed": mixed,
}
OTHERS = {
    **FITTED,
    "counts": lambda: nbx.dashboard(nbx.from_counts(counts(), SIZES)),
    "ridge": lambda: on_numbers("ridge"),
    "ridge without rows": lambda: on_numbers("ridge", with_rows=False),
    "mlp for a number": lambda: on_numbers("mlp"),
    "mlp for two labels": lambda: on_numbers("mlp", 2),
    "mlp for three labels": lambda: on_numbers("mlp", 3),
    "housing": lambda: nbx.dashboard(demo="housing"),
    "line": lambda: nbx.dashboard(LINE, X, [250, 100, 300, 1000]),
    "line without rows": lambda: nbx.dashboard(LINE, reference=(0, 0)),
    "chance with unlabelled test rows": lambda: nbx.dashboard(CHANCE, X, [0, None, 1, 1], test=X),
    "chance with test rows": lambda: nbx.dashboard(CHANCE, X, [0, 0, 1, 1], test=(X, [1, 0, 1, 0])),
    "chance by floor": lambda: nbx.dashboard(CHANCE, method="floor"),
    "softmax": lambda: nbx.dashboard(THREE, X, list("abcc")),
    "softmax without labels": lambda: nbx.dashboard(THREE, np.ones((1, 2))),
}


@pytest.mark.parametrize("name", [*BUILT_IN, *OTHERS])
def test_random_clicks(name, caplog, autosave):
    screen = Screen((BUILT_IN | OTHERS)[name]())
    for action in click_at_random(screen, 150 if name in BUILT_IN else 45, seed=name):
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
        assert "counts alone" not in screen.message, action
        assert abs(getattr(screen.dashboard.explanation, "error", 0)) < 1e-4 or (
            screen.dashboard.explanation.method == "integrated_gradients"
        )
    assert "Not saved" not in screen.text("header")


def test_random_clicks_while_the_model_is_behind(caplog):
    screen = never_retraining(FITTED["multinomial on a table"]().explainer)
    for action in click_at_random(screen, 120, seed=0):
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
