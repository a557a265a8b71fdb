"""The figures that docs/method.md and the notebook give for the demo networks."""

import math
from pathlib import Path

import nbformat
import numpy as np
import pytest
from scipy.stats import spearmanr

import nbx_widgets as nbx
from tests.demos import by_hand
from tests.views.report.reading import lines_of


def test_diabetes_score():
    model, hand = nbx.explainer(demo="diabetes"), by_hand.diabetes()
    chances = hand.predict(hand.inputs(hand.X.loc[hand.tests]))
    assert model.model.network.shape == "8 → 6 relu → 4 sigmoid → 1 sigmoid"
    assert (len(hand.tests), ((chances > 0.5) == hand.y[hand.tests]).sum()) == (154, 116)
    assert (hand.y[hand.tests] == 0).sum() == 93
    assert model.performance().accuracy == 116 / 154


def test_housing_score():
    model, hand = nbx.explainer(demo="housing"), by_hand.housing()
    prices = hand.y[hand.tests]
    errors = hand.predict(hand.inputs(hand.X.loc[hand.tests])) - prices
    expected = errors.abs().mean(), 1 - (errors**2).mean() / prices.var(ddof=0)
    assert model.model.network.shape == "310 → 16 relu → 4 sigmoid → 1 linear"
    assert (len(prices), round(expected[0]), round(expected[1], 2)) == (586, 15_857, 0.89)
    assert (model.performance().error, model.performance().r2) == pytest.approx(expected)
    assert len(model.model.settings().groups) == 6


def shapley_values(hand):
    """Of the test rows, over all 256 sets of features; those left out stand at their mean, 0."""
    rows, kept = hand.inputs(hand.X.loc[hand.tests]), np.arange(256)[:, None] >> np.arange(8) & 1
    weights = np.array([1 / (8 * math.comb(7, others)) for others in range(8)] + [0])
    sizes = kept.sum(axis=1, keepdims=True)
    outputs = hand.predict(rows.to_numpy()[:, None] * kept)
    return outputs @ np.where(kept, weights[sizes - 1], -weights[sizes])


@pytest.mark.parametrize(
    ("method", "above_one", "largest", "same_sign", "correlation"),
    [
        ("reference", 0, 0.62, 0.994, 0.998),
        ("integrated_gradients", 0, 0.62, 0.996, 0.998),
        ("floor", 43, 206.82, 0.457, 0.224),
    ],
)
def test_where_floor_misleads(method, above_one, largest, same_sign, correlation):
    hand = by_hand.diabetes()
    parts = nbx.explainer(demo="diabetes").explain_many(method=method).contributions
    sizes = parts.abs().max(axis=1)
    assert (len(sizes), (sizes > 1).sum(), round(sizes.max(), 2)) == (768, above_one, largest)
    ours, exact = parts.loc[hand.tests].to_numpy(), shapley_values(hand)
    assert round(np.mean(np.sign(ours) == np.sign(exact)), 3) == same_sign
    ranks = [spearmanr(*pair).statistic for pair in zip(ours, exact, strict=True)]
    assert round(np.mean(ranks), 3) == correlation


def test_the_notebooks_figures_are_those_of_todays_code():
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks/networks.ipynb", 4)
    setup, *figures, _waterfall = (cell for cell in notebook.cells if cell.cell_type == "code")
    names = {}
    exec(setup.source, names)
    assert len(figures) == 3
    for cell in figures:
        *statements, last = cell.source.splitlines()
        exec("\n".join(statements), names)
        assert lines_of(eval(last, names).data) == lines_of(cell.outputs[0].data["image/svg+xml"])
