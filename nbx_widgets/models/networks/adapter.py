"""A `Network`, a PyTorch module, a transformers pipeline, an MLP, or a logistic regression.

The last is a network only with `method=`.
"""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import as_array, fold
from nbx_widgets.data.types import Floats, Label
from nbx_widgets.errors import NbxError, listed, not_found
from nbx_widgets.io.labels import label_cells
from nbx_widgets.models.contributions import ContributionModel, contribution_data
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.networks.model import NetworkModel
from nbx_widgets.models.networks.modules import ModuleFunction, ModuleModel
from nbx_widgets.models.networks.network import SOFTMAX, Network
from nbx_widgets.models.networks.transformer import (
    TextFunction,
    TransformerModel,
    matched_labels,
    text_codec,
)
from nbx_widgets.models.pipelines.black_box import TableCodec, calling
from nbx_widgets.models.pipelines.featurizer import reading
from nbx_widgets.models.pipelines.lineage import InputSpec, documents
from nbx_widgets.models.pipelines.steps import NoExactMethodError, is_a
from nbx_widgets.models.scale import BITS, NUMBER

_MOST_COLUMNS = 4096  # a larger image is too slow as a table with a column for each cell
_TRIED = 12  # rows of X, to see how a module reads them


def adapt(fitted: Fitted) -> ContributionModel | None:
    final = fitted.final
    if isinstance(final, Network):
        return network_model(fitted, deepcopy(final))
    if is_a(final, "Module", library="torch"):
        return _of_module(fitted)
    if is_a(final, "Pipeline", library="transformers"):
        return _of_pipeline(fitted)
    is_asked_for = "method" in fitted.options and is_a(final, "LogisticRegression")
    if not (is_asked_for or is_a(final, "MLPClassifier", "MLPRegressor")):
        return None
    labels, (scale, offset) = fitted.labels, fitted.target_scaling()
    *hidden, (weights, biases, link) = _layers(final, fitted.name)
    return network_model(
        fitted, Network([*hidden, (weights * scale, biases * scale + offset, link)]), labels
    )


def network_model(
    fitted: Fitted,
    network: Network,
    labels: tuple[Label, ...] | None = None,
    notes: tuple[str, ...] = (),
) -> NetworkModel:
    """Make a network's model. `labels` is empty for a number; None leaves them to y."""
    link = network.layers[-1].link
    if network.outputs > 1 and link != SOFTMAX:
        raise NbxError(
            f"The network has {network.outputs} {link.name} outputs, and one is explained at a "
            'time. End it with "softmax" if they are labels, or keep one column of its last layer.'
        )
    _check_options(fitted, NetworkModel.option_names)
    if labels is None:
        has_labels = link.name in ("softmax", "sigmoid", "probit")
        labels = _labels(network.outputs, fitted) if has_labels else ()
    data = contribution_data(fitted, _spec(network.inputs, fitted), labels)
    return NetworkModel(
        data=replace(
            data, name=fitted.options.get("name", "Your network"), notes=(*notes, *data.notes)
        ),
        name=fitted.name if is_a(fitted.final, "BaseEstimator") else "network",
        scale=BITS if labels else NUMBER,
        trainer=fitted.trainer(),
        options=fitted.options,
        network=network,
    ).checked()


def _check_options(fitted: Fitted, names: Iterable[str]) -> None:
    known = list(dict.fromkeys(["method", *names, "groups", "name"]))
    if unknown := [name for name in fitted.options if name not in known]:
        raise not_found("option for a network", unknown[0], known)


def _spec(width: int, fitted: Fitted) -> InputSpec:
    shape = getattr(fitted.X, "shape", ())[1:]
    if len(shape) < 2:
        return InputSpec(width, "table")
    return InputSpec(width, "table" if width <= _MOST_COLUMNS else "matrix", shape=shape)


def _of_module(fitted: Fitted) -> ContributionModel:
    from nbx_widgets.models.networks import pytorch

    X = fitted.X
    with reading("X"):
        if isinstance(X, list | tuple) and X and np.ndim(as_array(X[0])) > 1:
            fitted = replace(fitted, X=np.array(list(map(as_array, X))))
    module, notes = fitted.final, pytorch.notes_on_mode(fitted.final)
    if pytorch.is_feed_forward(module, getattr(fitted.X, "ndim", 2)):
        network, reading_notes = pytorch.network_of(module)
        return network_model(fitted, network, notes=(*reading_notes, *notes))
    _check_options(fitted, ModuleModel.option_names)
    rows = _some_rows(fitted)
    with calling(fitted.name):
        function = ModuleFunction.of(module, rows)
        outputs = function(rows[:1].reshape(1, -1)).shape[1]
    labels: tuple[Label, ...] = ()
    if function.kind != "number" or _has_two_labels(fitted):
        labels = _labels(1 if function.kind == "probability" else outputs, fitted)
    if function.kind == "logits":
        notes.append(f"The {outputs} outputs are read as the logits of as many labels.")
    elif function.kind == "number" and labels:
        function = replace(function, kind="logit")
        notes.append(f"The output is read as the logit of {labels[1]!r}.")
    elif not labels:
        function = replace(function, kind="number")
    width = len(function.paddings)
    data = contribution_data(fitted, _spec(width, fitted), labels)
    return ModuleModel(
        function=function, codec=TableCodec("array", width), **_fields(fitted, data, notes)
    ).checked()


def _some_rows(fitted: Fitted) -> Floats:
    rows = fitted.reaching(None)
    if rows is None:
        raise NbxError(
            f"This {fitted.name} does not say what shape its rows have. Pass some of them as X."
        )
    rows = sparse.csr_array(rows)[:_TRIED].toarray() if sparse.issparse(rows) else rows
    with reading("X"):
        numbers: Floats = np.array(getattr(rows, "iloc", rows)[:_TRIED], dtype=float)
    if numbers.ndim < 2 or not numbers.size:
        raise NbxError(f"X has the shape {numbers.shape}, but needs rows of one or more numbers.")
    numbers[~np.isfinite(numbers)] = 0  # reading X will name the row that has a gap
    return numbers


def _of_pipeline(fitted: Fitted) -> TransformerModel:
    pipeline = fitted.final
    if not is_a(pipeline, "TextClassificationPipeline", library="transformers"):
        raise NbxError(
            f"Only a 'text-classification' pipeline is explained, not {pipeline.task!r}. "
            "Wrap it in a function that gives a probability for each text and label."
        )
    _check_options(fitted, TransformerModel.option_names)
    function, notes = TextFunction.of(pipeline), []
    names = [name for _, name in sorted(pipeline.model.config.id2label.items())]
    labels: tuple[Label, ...] = ()
    if len(names) > 1:
        labels = matched_labels(names, _seen_labels(fitted))
        pairs = [f"{label} = {name}" for label, name in zip(labels, names, strict=True)]
        if list(map(fold, names)) != [fold(str(label)) for label in labels]:
            notes.append(f"Your labels are matched to the pipeline's: {listed(pairs)}.")
    elif _has_two_labels(fitted) and pipeline.model.config.problem_type != "regression":
        function, labels = replace(function, kind="logit"), _labels(1, fitted)
        notes.append(f"The output is read as the logit of {labels[1]!r}.")
    texts = [] if fitted.X is None else documents(fitted.X).tolist()
    codec = text_codec(texts)
    data = contribution_data(replace(fitted, codec=codec), InputSpec(codec.input_count), labels)
    fields = _fields(fitted, data, notes + function.notes_on_length(texts))
    fields["name"] = type(pipeline.model).__name__
    return TransformerModel(function=function, codec=codec, **fields).checked()


def _fields(fitted: Fitted, data: Dataset, notes: list[str]) -> dict[str, Any]:
    title = fitted.options.get("name", "Your network")
    return {
        "data": replace(data, name=title, notes=(*notes, *data.notes)),
        "name": fitted.name,
        "scale": BITS if data.labels else NUMBER,
        "options": fitted.options,
    }


def _seen_labels(fitted: Fitted) -> list[Label]:
    """List the different values of y, and of the test rows' y."""
    given = [fitted.y, *(fitted.test[1:] if isinstance(fitted.test, tuple) else ())]
    cells = (cell for y in given for cell in label_cells(y).dropna().tolist())
    return list(
        dict.fromkeys(cell for cell in cells if pd.api.types.is_scalar(cell) and cell != "")
    )


def _has_two_labels(fitted: Fitted) -> bool:
    seen = set(_seen_labels(fitted))
    return seen == {0, 1} or any(isinstance(label, str) for label in seen)


def _labels(outputs: int, fitted: Fitted) -> tuple[Label, ...]:
    """Name the outputs: output k is label k, or the k-th of y's sorted values."""
    seen = set(_seen_labels(fitted))
    numbered = range(max(outputs, 2))
    if seen <= set(numbered):
        return tuple(numbered)
    if len(seen) == len(numbered):
        return tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))
    if outputs > 1 or any(isinstance(label, str) for label in seen):
        raise NbxError(
            f"The network has {len(numbered)} labels, but y has {len(seen):,}. "
            f"Number them from 0 to {numbered[-1]}, in the order of the outputs."
        )
    return ()


def _layers(final: Any, name: str) -> list[tuple[Any, Any, str]]:
    if is_a(final, "LogisticRegression"):
        weights = final.coef_.toarray() if sparse.issparse(final.coef_) else final.coef_
        return [(weights.T, final.intercept_, _logistic_link(final))]
    if final.out_activation_ == "exp":
        raise NoExactMethodError(f'{name}(loss="poisson") ends in an exponential.')
    if final.out_activation_ != "softmax" and final.n_outputs_ > 1:
        raise NbxError(
            f"This {name} predicts {final.n_outputs_} targets at once, and one is explained at a "
            "time. Build an nbx.Network from its coefs_, with one column of the last."
        )
    links = [final.activation] * (len(final.coefs_) - 1) + [final.out_activation_]
    pairs = zip(final.coefs_, final.intercepts_, links, strict=True)
    return [(weights.astype(float), biases.astype(float), link) for weights, biases, link in pairs]


def _logistic_link(final: Any) -> str:
    """Name the link. Older scikit-learn also fits forms that are not one layer of a network."""
    link = "softmax" if len(final.classes_) > 2 else "sigmoid"
    form = getattr(final, "multi_class", None)
    is_one_vs_rest = form == "ovr" or (form != "multinomial" and final.solver == "liblinear")
    if is_one_vs_rest if link == "softmax" else form == "multinomial":
        raise NbxError(
            "This LogisticRegression is neither one sigmoid nor a softmax over three labels or "
            "more. Fit it with the default solver and multi_class, or leave out method=."
        )
    return link
