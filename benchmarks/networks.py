"""Explaining the demos' networks, beside shap's KernelExplainer and Captum's DeepLift."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import shap

import nbx_widgets as nbx
from benchmarks.figures import Figure, faster
from benchmarks.timing import Work, race


def run() -> Iterator[Figure]:
    yield _many_rows("diabetes")
    yield _one_row("housing")
    yield _many_rows("housing")


def _demo(name: str) -> tuple[nbx.Network, np.ndarray, np.ndarray]:
    """The bare network, its inputs for the training rows, and 1,000 draws from those."""
    demo = nbx.explainer(demo=name)
    X = demo.model.inputs[demo.data.training_positions].toarray()
    return demo.model.network, X, X[np.random.default_rng(0).integers(len(X), size=1000)]


def _one_row(name: str) -> Figure:
    network, X, rows = _demo(name)
    model = nbx.explainer(network, X)
    kernel = shap.KernelExplainer(lambda x: network.predict(x)[:, 0], shap.kmeans(X, 50))
    times = race(
        lambda n: model.explain(rows[n]).contributions,
        lambda n: kernel.shap_values(rows[n], silent=True),
        30,
        turn=10,
    )
    return faster(f"A network's row, {name} demo", "shap's `KernelExplainer`", times, 100)


def _many_rows(name: str) -> Figure:
    work = f"A network's 1,000 rows, {name} demo"
    if not find_spec("captum"):
        return Figure(work, "not measured", "Captum is not installed")
    network, X, rows = _demo(name)
    model = nbx.explainer(network, X)
    with warnings.catch_warnings(action="ignore"):  # Captum announces its hooks at every call
        peer = _deeplift(network, rows, X.mean(axis=0, keepdims=True))
        times = race(lambda _: model.explain_many(rows).contributions, peer, 200, turn=50)
    return faster(work, "Captum's `DeepLift`", times, 1)


def _deeplift(network: nbx.Network, rows: np.ndarray, reference: np.ndarray) -> Work:
    """In float32, which is PyTorch's default and its fastest."""
    import torch
    from captum.attr import DeepLift

    links = {"relu": torch.nn.ReLU, "sigmoid": torch.nn.Sigmoid, "linear": torch.nn.Identity}
    parts = []
    for weights, biases, link in network.layers:
        linear = torch.nn.Linear(*weights.shape)
        linear.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)})
        parts += [linear, links[link.name]()]
    deeplift = DeepLift(torch.nn.Sequential(*parts).eval())
    inputs, baseline = torch.tensor(rows).float(), torch.tensor(reference).float()
    return lambda _: deeplift.attribute(inputs, baseline)
