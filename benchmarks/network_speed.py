"""Explaining a network, beside Captum's DeepLift and shap's KernelExplainer, in one run.

    uv run --group benchmarks python benchmarks/network_speed.py

It also needs PyTorch and Captum; docs/networks.md says how to install them.
"""

import statistics
import timeit
import warnings

import numpy as np
import shap
import torch
from captum.attr import DeepLift

import nbx_widgets as nbx
from nbx_widgets.demos import DEMOS

ACTIVATIONS = {"relu": torch.nn.ReLU, "sigmoid": torch.nn.Sigmoid, "linear": torch.nn.Identity}


def milliseconds(work, repeat=41):
    work()
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=repeat))


def as_module(network):
    """In float32, which is PyTorch's default and its fastest."""
    parts = []
    for weights, biases, link in network.layers:
        linear = torch.nn.Linear(*weights.shape)
        linear.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)})
        parts += [linear, ACTIVATIONS[link.name]()]
    return torch.nn.Sequential(*parts).eval()


def compare(name):
    demo, _ = DEMOS[name].open()
    network, X = demo.network, demo.inputs.encode(demo.data.training)
    rows = X[np.random.default_rng(0).integers(len(X), size=1000)]
    model = nbx.explainer(network, X)
    deeplift, tensor = DeepLift(as_module(network)), torch.tensor(rows).float()
    mean = torch.tensor(X.mean(axis=0, keepdims=True)).float()
    kernel = shap.KernelExplainer(lambda x: network.predict(x)[:, 0], shap.kmeans(X, 50))
    pairs = {
        "one row, beside KernelExplainer": (
            milliseconds(lambda: model.explain(rows[0]).contributions),
            milliseconds(lambda: kernel.shap_values(rows[0], silent=True), repeat=5),
        ),
        "1,000 rows, beside DeepLift": (
            milliseconds(lambda: model.explain_many(rows).contributions),
            milliseconds(lambda: deeplift.attribute(tensor, mean)),
        ),
    }
    for work, (ours, peer) in pairs.items():
        print(f"{name}, {work}: {ours:.2f} ms against {peer:.2f} ms, {peer / ours:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Captum announces its hooks at every call
    compare("diabetes")
    compare("housing")
