"""`explainer` and `dashboard`: from whatever the user has to a model, and to a screen."""

from inspect import signature
from os import PathLike
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.readers.counts import Counts
from nbx_widgets.data.readers.load import load
from nbx_widgets.data.readers.partitioned.data import PartitionedData
from nbx_widgets.data.readers.sources import TableSource
from nbx_widgets.data.readers.test_rows import read_test_rows
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.types import RowId
from nbx_widgets.demos import demo_named
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.naive_bayes.counting import editable_model
from nbx_widgets.models.naive_bayes.smoothing import smoothing_from
from nbx_widgets.models.networks.adapter import explainer_for
from nbx_widgets.models.networks.model import NetworkExplainer
from nbx_widgets.models.networks.network import Network
from nbx_widgets.models.networks.sources import is_network, model_of
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.public.partitioned import PartitionedExplainer
from nbx_widgets.questions.performance import TestSet

if TYPE_CHECKING:
    from nbx_widgets.ui.widgets.dashboard import Dashboard


@overload
def explainer(
    source: Dataset | Explainer | pd.DataFrame | str | PathLike[str], **options: Any
) -> Explainer: ...
@overload
def explainer(
    source: Network, X: Any = None, y: Any = None, **options: Any
) -> NetworkExplainer: ...
@overload
def explainer(source: Any = None, X: Any = None, y: Any = None, **options: Any) -> Any: ...
def explainer(
    source: Any = None, X: Any = None, y: Any = None, *, demo: str | None = None, **options: Any
) -> Explainer | NetworkExplainer:
    """The object that explains predictions, and answers questions about the training rows.

    Args:
        source: Data to train the built-in naive Bayes on: what `load` returns, or what it takes,
            or what `from_counts` returns. Or a model to explain as it is: a fitted scikit-learn
            classifier or pipeline, a `Network`, or a `torch.nn.Sequential`.
        X: With a model, the rows that it was fitted on.
        y: Their labels.
        demo: In place of a source, "proteins", "reviews", "diabetes" or "housing".
        **options: For data, those of `load`, and `smoothing`: "proportional" or a pseudo-count
            above 0 (1 is Laplace's). For a model, `feature_names`; for a network also `method`,
            `reference`, `threshold`, `steps`, `labels`, `groups` and `test`.
    """
    if demo is not None:
        return model_for(source, X, y, demo=demo, **options)[0]
    if source is None:
        raise NbxError(
            'Give data or a model as the first argument, or try nbx.explainer(demo="proteins").'
        )
    X, y = as_pandas(X), as_pandas(y)
    is_deep = is_network(source, has_method="method" in options)
    is_fitted = hasattr(source, "fit") and hasattr(source, "get_params")
    if (is_deep or is_fitted) and "smoothing" in options:
        raise NbxError("smoothing cannot be applied to a model that is fitted. Leave it out.")
    if is_deep:
        return explainer_for(model_of(source), X, y, **options)
    if is_fitted:
        from nbx_widgets.models.families import (
            explainer_of,  # scikit-learn takes a second to import
        )

        return explainer_of(source, X, y, **options)
    if X is not None or y is not None:
        raise NbxError(
            "X and y go with a fitted model: nbx.explainer(fitted, X, y). "
            'With data, name the options: nbx.explainer(data, label="...").'
        )
    if isinstance(source, Explainer):
        if "smoothing" in options and isinstance(source.data, Counts):
            return explainer(source.data, **options)
        _refuse(options, "an explainer")
        return source
    smoothing = smoothing_from(options.pop("smoothing", "proportional"))
    if isinstance(source, Dataset):
        _refuse(options, "data that is already loaded")
    known = list(signature(load).parameters)[1:]
    if unknown := [name for name in options if name not in known]:
        raise not_found("option", unknown[0], [*known, "smoothing"])
    data = source if isinstance(source, Dataset) else load(source, **options)
    if isinstance(data, Counts):
        return data.explainer(smoothing)
    kind = PartitionedExplainer if isinstance(data, PartitionedData) else Explainer
    return kind.trained_on(data, smoothing)


def dashboard(
    source: Any = None,
    X: Any = None,
    y: Any = None,
    *,
    demo: str | None = None,
    row: RowId | None = None,
    test: Any = None,
    **options: Any,
) -> "Dashboard":
    """The dashboard, as a widget.

    Args:
        source: What `load` or `explainer` takes, with `X`, `y` and `options`, or what they return.
        demo: In place of a source, "proteins" (the default), "reviews", "diabetes" or "housing".
        row: The id of the row to explain first.
        test: A file or DataFrame of labelled rows, which shows whether an edit helped.
            With a network, `(X_test, y_test)`, which gives its test score.
    """
    from nbx_widgets.ui.state.opening import opening
    from nbx_widgets.ui.widgets.dashboard import (
        Dashboard,  # widget libraries take a second to import
    )

    if test is not None and is_network(source, has_method="method" in options):
        options["test"], test = test, None  # a network keeps its test rows among its own
    model, first_row = model_for(source, X, y, demo=demo, **options)
    test_set = None if test is None else read_test_set(model, test)
    return Dashboard(opening(model, first_row if row is None else row, test_set))


def model_for(
    source: Any = None, X: Any = None, y: Any = None, *, demo: str | None = None, **options: Any
) -> tuple[Explainer | NetworkExplainer, RowId | None]:
    """The explainer that `dashboard` shows, and the row to show first if there is a best one."""
    rows = {name: given for name, given in {"X": X, "y": y}.items() if given is not None}
    if source is None:
        _refuse(rows, "a demo")
        return demo_named(demo or "proteins").open(**options)
    if demo is not None:
        raise NbxError("Give either your own data or a demo, not both.")
    if isinstance(source, Explainer | NetworkExplainer):
        _refuse(rows, "an explainer")
    if isinstance(source, NetworkExplainer):
        _refuse(options, "an explainer")
        return source, None
    return explainer(source, X, y, **options), None


def read_test_set(model: Explainer | NetworkExplainer, source: TableSource) -> TestSet:
    if isinstance(model, NetworkExplainer):
        raise NbxError("This network already has its rows. Leave the test set out.")
    editable_model(model)  # on screen, a test set only judges edits
    return read_test_rows(source, model)


def _refuse(options: dict[str, Any], source: str) -> None:
    if options:
        raise NbxError(f"{', '.join(options)} cannot be applied to {source}. Leave it out.")
