"""The three methods, against hand calculations and slow, literal versions of them."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import nbx_widgets as nbx
from tests.models.networks.random_networks import HIDDEN, cases

seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)

NEURON = [([[2], [-1]], [0.5], "sigmoid")]
DEEP = [([[1, -1], [2, 1]], [-0.5, 0.25], "relu"), ([[1.5], [-2]], [-1], "sigmoid")]
LINKS = {
    "linear": lambda z: z,
    "relu": lambda z: max(z, 0.0),
    "leaky_relu": lambda z: z if z > 0 else 0.01 * z,
    "sigmoid": lambda z: math.exp(min(z, 0)) / (1 + math.exp(-abs(z))),
    "tanh": math.tanh,
    "probit": lambda z: math.erfc(-z / math.sqrt(2)) / 2,
}


def explain(layers, row=(1, 0.5), **options):
    return nbx.explainer(nbx.Network(layers)).explain(row, **options)


def values_by_layer(layers, row):
    values = [np.array(row, dtype=float)]
    for weights, biases, link in layers:
        values.append(np.array([LINKS[link](z) for z in values[-1] @ weights + biases]))
    return values


@pytest.mark.parametrize(
    ("layers", "method", "threshold", "output", "contributions", "baseline"),
    [
        (NEURON, "reference", None, 0.880797, (0.344450, -0.086113), 0.622459),
        (NEURON, "floor", None, 0.880797, (0.685310, 0.194487), 0.001),
        (NEURON, "reference", 0.5, 0.880797, (0.380797, -0.095199), 0.095199),
        (NEURON, "floor", 0.5, 0.880797, (0.444263, -0.063466), 0),
        (DEEP, "reference", None, 0.777300, (0.459676, 0.135199), 0.182426),
        (DEEP, "integrated_gradients", None, 0.777300, (0.43852, 0.15635), 0.182426),
        (DEEP, "floor", None, 0.777300, (0.303377, 0.303377), 0.170547),
    ],
)
def test_worked_examples(layers, method, threshold, output, contributions, baseline):
    e = explain(layers, method=method, threshold=threshold, reference=(0, 0))
    digits = 1e-5 if method == "integrated_gradients" else 1e-6
    assert (e.output, e.baseline) == pytest.approx((output, baseline), abs=1e-6)
    assert e.contributions.tolist() == pytest.approx(contributions, abs=digits)


@seeded
@given(cases(), st.sampled_from(["reference", "floor"]), st.sampled_from([None, 0.3]))
def test_the_parts_add_up_to_the_output(case, method, threshold):
    layers, rows = case
    model = nbx.explainer(nbx.Network(layers), rows, method=method, threshold=threshold)
    many = model.explain_many()
    total = many.baseline + many.contributions.sum(axis=1) + (threshold or 0)
    assert total.tolist() == pytest.approx(many.output.tolist(), abs=1e-9)
    assert many.error.abs().max() < 1e-9
    if layers[-1][2] != "softmax":
        outputs = [values_by_layer(layers, row)[-1][0] for row in rows]
        assert many.output.tolist() == pytest.approx(outputs, abs=1e-9)


@settings(seeded, max_examples=40)
@given(cases(), st.sampled_from(["reference", "floor", "integrated_gradients"]))
def test_many_rows_equal_one_at_a_time(case, method):
    layers, rows = case
    model = nbx.explainer(nbx.Network(layers), rows[:3], method=method)
    singly = np.array([model.explain(row).contributions for row in rows])
    assert model.explain_many(rows).contributions.to_numpy() == pytest.approx(singly, abs=1e-8)


def literal_floor(layers, row, known):
    """Algorithm 2 as written: a matrix for each layer, a neuron at a time, multiplied together."""
    values, others = values_by_layer(layers, row), [values_by_layer(layers, r) for r in known]
    product = np.eye(len(row))
    for depth, (weights, biases, link) in enumerate(layers):
        G, a, matrix = LINKS[link], values[depth], np.zeros(weights.shape)
        for j, (w, b) in enumerate(zip(weights.T, biases, strict=True)):
            z = w @ a + b
            if link in ("linear", "relu", "leaky_relu"):
                matrix[:, j] = w * a * (1 if z > 0 else -G(-1))
            elif w.any():
                low = -0.999 if link == "tanh" else 0.001
                z_low = optimize.brentq(lambda z, G=G, low=low: G(z) - low, -50, 50, xtol=1e-14)
                reach = max(np.abs(v[depth]).max() for v in [values, *others])
                root = -max(reach, (b - z_low) / np.abs(w).sum()) * np.sign(w)
                if abs(gap := z - (w @ root + b)) > 1e-12:
                    matrix[:, j] = (G(z) - G(z - gap)) / gap * w * (a - root)
        if depth:
            matrix *= np.array([1 / value if abs(value) > 1e-14 else 0 for value in a])[:, None]
        product = product @ matrix
    return product[:, 0]


@seeded
@given(cases(outputs=[*HIDDEN, "probit"], scales=(0.5, 1.0)))
def test_floor_equals_the_papers_product_of_matrices(case):
    layers, rows = case
    e = nbx.explainer(nbx.Network(layers), rows[:-1]).explain(rows[-1], method="floor")
    expected = literal_floor(layers, rows[-1], rows[:-1])
    assert e.contributions.to_numpy() == pytest.approx(expected, rel=1e-6, abs=1e-8)


@settings(seeded, max_examples=40)
@given(cases(), st.sampled_from([None, 0.3]))
def test_refined_gradients_equal_a_very_fine_grid(case, threshold):
    layers, rows = case
    model = nbx.explainer(nbx.Network(layers), rows, method="integrated_gradients")
    e, fine = (model.explain(rows[-1], threshold=threshold, steps=n) for n in (None, 20_000))
    assert abs(e.error) < 1e-9
    size = max(1, e.contributions.abs().sum())
    assert e.values == pytest.approx(fine.values, abs=1e-3 * size)


@pytest.mark.parametrize("method", ["reference", "floor", "integrated_gradients"])
@pytest.mark.parametrize("layers", [NEURON, DEEP])
def test_the_grids_error_falls_as_steps_grow(layers, method):
    results = [explain(layers, method=method, reference=(0, 0), steps=n) for n in (2, 23, 500)]
    errors = [abs(e.error) for e in results]
    assert errors[0] > errors[1] > errors[2] > 0
    exact = explain(layers, method=method, reference=(0, 0))
    assert results[-1].values == pytest.approx(exact.values, abs=1e-3)


@pytest.mark.parametrize("method", ["reference", "floor", "integrated_gradients"])
def test_inputs_that_cancel_in_a_relu_give_finite_parts(method):
    layers = [([[1], [-1]], [0], "relu"), ([[2]], [0.5], "linear")]
    e = explain(layers, (1, 1), method=method, reference=(0, 0))
    assert (e.output, e.baseline, e.contributions.tolist()) == (0.5, 0.5, [0, 0])


def test_floor_does_not_divide_by_rounding_error():
    layers = [([[0.1], [0.2]], [-0.3], "relu"), ([[1]], [0], "sigmoid")]
    e = explain(layers, (1, 1), method="floor")
    assert (e.baseline, e.contributions.tolist()) == (pytest.approx(0.5), [0, 0])


def test_floor_blows_up_beside_a_nearly_dead_neuron_and_says_so():
    layers = [([[1], [-1]], [0], "relu"), ([[1]], [0], "sigmoid")]
    e = explain(layers, (1.001, 1), method="floor")
    assert e.contributions["x0"] > 400
    assert e.cancellation > 0.99


def test_softmax_explains_one_logit_minus_another():
    net = nbx.Network([([[1, 0, 3], [0, 2, -1]], [0, 0.5, 0], "softmax")])
    model = nbx.explainer(net, [[0, 0]] * 3, ["b", "c", "a"])
    e = model.explain([1, 1])  # logits 1, 2.5 and 2
    assert (e.labels, e.output, e.baseline) == (("b", "c"), 0.5, 0.5)
    assert e.contributions.tolist() == [-3, 3]
    assert e.probabilities["a"] == pytest.approx(math.e / sum(map(math.exp, (1, 2.5, 2))))
    assert model.explain([1, 1], labels=("a", "c")).contributions.tolist() == [-2, 1]


def test_the_other_label_of_a_sigmoid_has_the_opposite_signs():
    e = explain(NEURON, reference=(0, 0), labels=(0, 1))
    assert e.output == pytest.approx(1 - 0.880797, abs=1e-6)
    assert e.contributions.tolist() == pytest.approx([-0.344450, 0.086113], abs=1e-6)
    assert e.probabilities.to_dict() == pytest.approx({1: 0.880797, 0: 0.119203}, abs=1e-6)
