"""Whether a model follows each edit at once depends on its size, and not on the clock."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import nbx_widgets as nbx
from tests.ui.screen import Screen


@pytest.mark.parametrize(
    ("estimator", "is_behind"),
    [
        (LogisticRegression(), False),
        (RandomForestClassifier(3, max_depth=2, random_state=0), False),
        (RandomForestClassifier(100, random_state=0), True),
        (SVC(), True),  # a black box may be slow on any data
    ],
)
def test_only_a_small_job_is_retrained_at_once(estimator, is_behind):
    X = np.random.default_rng(0).normal(size=(400, 12))
    y = np.where(X[:, 0] * X[:, 1] > 0, "alike", "unlike")
    screen = Screen(nbx.dashboard(estimator.fit(X, y), X, y))
    screen.press("Change row 0")
    screen.press("Remove the row")
    assert (screen.failure, len(screen.dashboard.data)) == ("", 399)
    assert screen.has("Retrain") == is_behind
