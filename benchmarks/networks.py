"""Explaining the demos' networks, beside shap's KernelExplainer and Captum's DeepLift.

Other networks, beside Captum's integrated gradients at its default of 50 steps.
"""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import shap

import nbx_widgets as nbx
from benchmarks.figures import Figure, faster
from benchmarks.timing import Work, race

_DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def run() -> Iterator[Figure]:
    yield _many_rows("diabetes")
    yield _one_row("housing")
    yield _many_rows("housing")
    if find_spec("captum"):
        yield from map(_of_module, ("convolutional", "recurrent"))
    if find_spec("captum") and find_spec("transformers"):
        yield _of_pipeline()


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


def _beside_captum(work: str, explain: Work, peer: Work, rounds: int) -> Figure:
    """Each side gives the share of the output's change that its parts leave unexplained."""
    ours, theirs = [], []
    times = race(lambda n: ours.append(explain(n)), lambda n: theirs.append(peer(n)), rounds)
    figure = faster(work, "Captum's integrated gradients", times)
    left = (f"{np.median(shares):.3%} (at most {max(shares):.3%})" for shares in (ours, theirs))
    return figure._replace(result=f"{figure.result}; unexplained {' against '.join(left)}")


def _unexplained(explanation: Any) -> float:
    return abs(explanation.error / (explanation.output - explanation.baseline))


def _by_captum(method: Any, row: Any, start: Any) -> float:
    parts, error = method.attribute(row, start, return_convergence_delta=True)
    return abs(error.item() / (parts.sum().item() - error.item()))


def _of_module(kind: str) -> Figure:
    """A network that has learnt the 8 x 8 digits, as images or as sequences of their lines."""
    import torch
    from captum.attr import IntegratedGradients
    from sklearn.datasets import load_digits
    from torch import nn

    class LastState(nn.Module):
        def forward(self, answer: Any) -> Any:
            return answer[0][:, -1]

    torch.manual_seed(0)
    digits = load_digits()
    X, y = torch.tensor(digits.images / 16).float(), torch.tensor(digits.target)
    if kind == "recurrent":
        module = nn.Sequential(nn.LSTM(8, 32, batch_first=True), LastState(), nn.Linear(32, 10))
    else:
        layers = nn.Unflatten(1, (1, 8)), nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2)
        module = nn.Sequential(*layers, nn.Flatten(), nn.Linear(144, 10))
    optimiser = torch.optim.Adam(module.parameters(), 0.02)
    for _ in range(100):
        optimiser.zero_grad()
        nn.functional.cross_entropy(module(X), y).backward()
        optimiser.step()
    model, start = nbx.explainer(module.eval(), X), X.mean(0, keepdim=True)
    pairs = module(X).topk(2).indices

    def peer(n: int) -> float:
        method = IntegratedGradients(lambda x: module(x)[:, pairs[n]] @ torch.tensor([1.0, -1]))
        return _by_captum(method, X[n : n + 1], start)

    work = f"A {kind} network's row"
    return _beside_captum(work, lambda n: _unexplained(model.explain(X[n])), peer, 30)


def _of_pipeline() -> Figure:
    import torch
    import transformers
    from captum.attr import LayerIntegratedGradients

    pipeline = transformers.pipeline("text-classification", model=_DISTILBERT)
    data = nbx.explainer(demo="reviews").data
    (column,) = data.featurizer.columns
    texts = [" ".join(text.split()[:15]) for text in data.frame[column].iloc[:12]]
    model, network = nbx.explainer(pipeline, texts), pipeline.model
    method = LayerIntegratedGradients(
        lambda ids: network(ids).logits @ torch.tensor([1.0, -1]), network.get_input_embeddings()
    )

    def peer(n: int) -> float:
        ids = pipeline.tokenizer(texts[n], return_tensors="pt").input_ids
        blank = ids.clone()
        blank[0, 1:-1] = pipeline.tokenizer.pad_token_id
        return _by_captum(method, ids, blank)

    work = "DistilBERT, a text of up to 15 words"
    return _beside_captum(work, lambda n: _unexplained(model.explain(texts[n])), peer, 11)
