"""Explaining the demos' networks, beside shap's KernelExplainer and Captum's DeepLift."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import shap

import nbx_widgets as nbx
from nbx_widgets.demos import DEMOS

from .figures import Figure, faster
from .timing import Work, race


def run() -> Iterator[Figure]:
    yield from _demo("diabetes")
    yield from _demo("housing")


def _demo(name: str) -> Iterator[Figure]:
    demo, _ = DEMOS[name].open()
    network, X = demo.network, demo.inputs.encode(demo.data.training)
    rows = X[np.random.default_rng(0).integers(len(X), size=1000)]
    model = nbx.explainer(network, X)
    kernel = shap.KernelExplainer(lambda x: network.predict(x)[:, 0], shap.kmeans(X, 50))
    times = race(
        lambda n: model.explain(rows[n]).contributions,
        lambda n: kernel.shap_values(rows[n], silent=True),
        30,
        turn=10,
    )
    yield faster(f"A network's row, {name} demo", "shap's `KernelExplainer`", times, 100)

    work = f"A network's 1,000 rows, {name} demo"
    if not find_spec("captum"):
        yield Figure(work, "not measured", "Captum is not installed")
        return
    with warnings.catch_warnings(action="ignore"):  # Captum announces its hooks at every call
        peer = _deeplift(network, rows, X.mean(axis=0, keepdims=True))
        times = race(lambda _: model.explain_many(rows).contributions, peer, 200, turn=50)
    yield faster(work, "Captum's `DeepLift`", times, 1)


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
