"""From version 1 of the saved model to version 2.

Version 1 is a pickle of that release's classes. Here each is read as its name and plain fields.
"""

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from nbx_widgets.models.export.stored_model import KIND, converted

# The classes and functions whose fields version 2 took over as they were.
_KINDS = {
    "Features": "features",
    "NumberNotation": "number notation",
    "DateNotation": "date notation",
    "Weighing": "standard preprocessor",
    "TextColumn": "text column",
    "TokenColumn": "token column",
    "MatrixColumn": "matrix column",
    "CategoryColumn": "category column",
    "BinnedColumn": "binned column",
    "PipelineEncoder": "pipeline featurizer",
    "Transformers": "transformers",
    "InputFormat": "input format",
    "VectorisedColumn": "vectorised column",
    "BagColumn": "bag column",
    "Category": "category",
    "Measurement": "measurement",
    "Gap": "gap",
    "Recoding": "codec",
    "Codes": "codes",
    "Ignoring": "ignoring",
    "Resampling": "resampling",
    "Weighted": "weighted",
    "Normal": "normal",
    "Tabled": "tabled",
    "Answers": "answers",
    "Scale": "scale",
    "probabilities": "softmax of bits",
    "logistic_one_vs_rest": "logistic one-vs-rest",
    "clipped_one_vs_rest": "clipped one-vs-rest",
}
_TUPLES = {
    "Magnitudes": ("magnitudes", "low", "middle", "high"),
    "Allowed": ("allowed", "above", "below", "is_whole"),
}


class _Old:
    """An object of version 1. Its attributes are its fields; a named tuple's are `items`."""

    items: tuple[Any, ...]

    def __new__(cls, *items: Any) -> "_Old":
        old = super().__new__(cls)
        old.items = items
        return old


class Unpickler(pickle.Unpickler):
    """Reads any version. `restore` makes a model of the newest version's plain data."""

    def __init__(self, file: BinaryIO, restore: Callable[[dict[str, Any]], Any]) -> None:
        super().__init__(file)
        self._restore = restore

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("nbx_widgets.public.estimator", "restored"):
            return lambda _version, model, threshold: self._restore(_migrated(model, threshold))
        if module.startswith("nbx_widgets."):
            return type(name, (_Old,), {})
        return super().find_class(module, name)


def _migrated(model: Any, threshold: float | None) -> Any:
    data = model.data
    stored = {
        "version": 2,
        "name": model.name,
        "columns": list(data.frame.columns),
        "label_column": data.label_column,
        "id_column": data.id_column,
        "labels": data.labels,
        "featurizer": vars(data)["encoder"],
        "scorer": _scorer(model),
        "own_predict": None,
        "source": None,
        "threshold": threshold,
    }
    return converted(stored, _record)


def _record(old: Any, walk: Callable[[Any], Any]) -> Any:
    if isinstance(old, partial) and getattr(old.func, "__name__", "") == "chances_less":
        return {KIND: "chances", "shift": old.args[0]}
    if isinstance(old, type) and issubclass(old, _Old):  # a function
        return {KIND: _KINDS[old.__name__]}
    if not isinstance(old, _Old):
        return None
    name, fields = type(old).__name__, vars(old)
    if name in _TUPLES:
        kind, *names = _TUPLES[name]
        return {KIND: kind, **dict(zip(names, old.items, strict=True))}
    if name == "Standardising":
        scalings, categories = fields["_scalings"], fields["_categories"]
        return {KIND: "standardising", "scalings": scalings, "categories": categories}
    if name in ("Encoder", "WeighingEncoder"):
        kept = {key: walk(fields[key]) for key in ("columns", "features", "slots")}
        reading = {"counts_tokens": name != "Encoder", "preprocessor": walk(fields.get("weighing"))}
        return {KIND: "featurizer", **kept, **reading}
    if name == "Measurement":
        fields = vars(fields["binning"]) | {"gap": fields["gap"], "fill": fields["fill"]}
    if name not in _KINDS:  # a cache
        return {}
    return {KIND: _KINDS[name]} | {
        key: walk(value) for key, value in fields.items() if key[0] != "_"
    }


def _scorer(model: Any) -> dict[str, Any]:
    if hasattr(model, "predictor"):
        return _estimator_scorer(model)
    if hasattr(model, "network"):
        layers = [(*layer.items[:2], _activation(layer.items[2])) for layer in model.network.layers]
        network = {KIND: "network", "plain_layers": layers}
        return {KIND: "network scorer", "network": network, "scale": model.scale}
    if hasattr(model, "form"):
        prior, form = model.prior, model.form
    else:
        if hasattr(model, "counts"):
            prior, weights = _from_counts(model.counts)
        else:
            prior, weights = np.array([model.intercept]), model.weights[:, None]
        form = {KIND: "weighted", "weights": weights, "absent_weights": None}
    return {KIND: "term scorer", "prior": prior, "form": form, "scale": model.scale}


def _activation(link: Any) -> object:
    return (link.name, link.leak) if link.name == "leaky_relu" else link.name


def _estimator_scorer(model: Any) -> dict[str, Any]:
    predictor, has_labels = model.predictor, bool(model.data.labels)
    scorer = {
        KIND: "estimator scorer",
        "codec": vars(predictor)["recoding"],
        "factor": 1.0,
        "offset": 0.0,
    }
    if hasattr(predictor, "answers"):
        return scorer | {"answers": predictor.answers}
    chances = {KIND: "scale", "unit": "probability", "link": {KIND: "chances", "shift": 0.0}}
    scorer["answers"] = {
        KIND: "answers",
        "model": predictor.estimator,
        "name": model.name,
        "method": "predict_proba" if has_labels else "predict",
        "labels": (),
        "scale": chances if has_labels else model.scale,
        "names_labels": False,
        "shift": 0.0,
    }
    if not has_labels:
        scorer |= {"factor": predictor.to_scores[0, 0], "offset": predictor.offset[0]}
    return scorer


def _from_counts(counts: Any) -> tuple[Any, Any]:
    """Restate naive Bayes as a linear model: the scores of an empty row, and the weights."""
    table, sizes = counts.table, counts.sizes
    prior = np.log2(sizes) if counts.fixed_prior is None else counts.fixed_prior
    if hasattr(counts, "alpha"):
        smoothed = table + np.reshape(counts.alpha, (-1, 1))
        return prior, np.log2(smoothed / smoothed.sum(axis=0))
    values = counts.features.values
    widths = [len(values.get(feature, [0])) for feature in range(len(counts.features.names))]
    is_token = np.repeat([feature not in values for feature in range(len(widths))], widths)[:, None]

    def terms(rows: Any) -> Any:
        if not hasattr(counts.smoothing, "alpha"):
            return np.log2(1 + rows * (sizes.sum() / sizes))
        domains = np.where(is_token, 2, np.repeat(widths, widths)[:, None])
        return np.log2((rows + counts.smoothing.alpha) / (sizes + domains * counts.smoothing.alpha))

    absent = terms(np.maximum(sizes - table, 0)) * is_token
    centred = absent - absent.mean(axis=1, keepdims=True)  # or a long sum would lose digits
    return prior + centred.sum(axis=0), terms(table) - absent
