"""`explainer` and `dashboard`: from whatever the user has to a model, and to a screen."""

import os
from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import RowId
from nbx_widgets.demos import demo_named
from nbx_widgets.errors import NbxError, counted, not_found, warn
from nbx_widgets.io.counts import Counts, load_counts
from nbx_widgets.io.load import load
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.io.table import LoadedData
from nbx_widgets.models.built_in.choices import TITLES, built_in, why_no_embedder
from nbx_widgets.models.built_in.recipes import EMBEDDING
from nbx_widgets.models.families import is_fitted_model, model_of
from nbx_widgets.models.model import Model
from nbx_widgets.models.saved import model_with_table, predicts_number, read_model
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.work.decisions import to_settle
from nbx_widgets.work.record import read_work
from nbx_widgets.work.restoring import open_work, summary
from nbx_widgets.work.storage import NamedFile

if TYPE_CHECKING:
    from nbx_widgets.ui.shell.dashboard import Dashboard


def explainer(
    source: Any = None, X: Any = None, y: Any = None, *, demo: str | None = None, **options: Any
) -> Explainer:
    """The object that explains predictions, and answers questions about the training rows.

    Args:
        source: Data to train a built-in model on: what `load` returns, or what it takes, or what
            `from_counts` returns. Or a model to explain as it is: anything fitted that predicts,
            a function of rows, a `Network`, a PyTorch module, or a transformers pipeline.
        X: With a model, the rows that it was fitted on.
        y: Their labels, or their numbers.
        demo: In place of a source, "proteins", "reviews", "diabetes" or "housing".
        **options: For any, `test`; between two labels the `threshold` from which the second wins;
            and `work`, a file whose edits, model and rules apply unless other arguments name them.
            For data, those of `load`; `model`, which is "auto" (the default), "naive-bayes",
            "multinomial", "logistic", "boosting" or "embedding", or with `target` "boosting" (the
            default), "ridge" or "embedding", or else a fitted model. For naive Bayes, `smoothing`:
            "proportional" or a pseudo-count above 0 (1 is Laplace's). For "embedding", `embedder`:
            a name on the Hugging Face hub, a folder, a function from texts to vectors, or a matrix
            with each row's vector. For a model, `feature_names` and the `sample_weight` that it
            was fitted with. For a function, its `labels`, and its `budget`: the most rows that it
            is sent for one explanation. For a network, also `method`, `reference`, `steps`,
            `labels` and `groups`.
    """
    if source is None and demo is None:
        raise NbxError(
            'Give data or a model as the first argument, or try nbx.explainer(demo="proteins").'
        )
    result, notes = with_work(options.pop("work", None), source, X, y, demo=demo, **options)
    warn(notes, depth=1)
    if result.model.test is not None:
        warn(result.model.test.warnings, depth=1)
    return result


def from_counts(
    table: pd.DataFrame | Iterable[Sequence[Any]],
    sizes: "Mapping[Any, int] | pd.Series[Any] | pd.DataFrame | Iterable[Sequence[Any]]",
    *,
    feature: str | None = None,
    label: str | None = None,
    count: str | None = None,
    kind: Literal["text", "tokens"] | None = None,
    smoothing: str | float = "proportional",
    name: str | None = None,
) -> Explainer:
    """The built-in naive Bayes model, from counts such as SQL or Spark give.

    Args:
        table: A DataFrame or rows of feature, label and count: how many training rows of that
            label hold that token at least once. A pair that is left out counts 0.
        sizes: Each label's number of training rows: a mapping, a Series, or rows of the two.
        feature, label, count: The table's columns, if they are neither so named nor its only
            three, in that order.
        kind: How a query string is read: as "text", or as "tokens" with ";" between them.
            By default as text, if every feature is one lower-case word.
        smoothing: As for `explainer`.
        name: The title on screen.
    """
    columns = {"feature": feature, "label": label, "count": count}
    return explainer(load_counts(table, sizes, columns, kind, name), smoothing=smoothing)


def dashboard(
    source: Any = None,
    X: Any = None,
    y: Any = None,
    *,
    demo: str | None = None,
    row: RowId | None = None,
    test: Any = None,
    work: str | os.PathLike[str] | Literal[False] | None = None,
    **options: Any,
) -> "Dashboard":
    """The dashboard, as a widget.

    Args:
        source: What `load` or `explainer` takes, with `X`, `y` and `options`, or what they return.
        demo: In place of a source, "proteins" (the default), "reviews", "diabetes" or "housing".
        row: The id of the row to explain first.
        test: Labelled rows, as a file, a DataFrame or `(X_test, y_test)`. They give the model's
            test score, and show whether an edit helped.
        work: A file for the edits and decisions. It is opened if it exists, and kept up to date.
            Without one, work saves itself in a folder of your account; `False` turns that off.
    """
    # Widget libraries take a second to import.
    from nbx_widgets.ui.shell.dashboard import Dashboard

    shown, first_row = opened(source, X, y, demo=demo, test=test, **options)
    path = Path(source).expanduser().absolute() if isinstance(source, str | os.PathLike) else None
    return Dashboard(shown, first_row if row is None else row, work, path=path)


def with_work(
    work: object, source: Any = None, X: Any = None, y: Any = None, **options: Any
) -> tuple[Explainer, list[str]]:
    """Make the explainer with any saved work applied, and say what of that work is skipped."""
    if work is None:
        return opened(source, X, y, **options)[0], []
    if not isinstance(work, str | os.PathLike):
        raise NbxError(f"work= takes the name of a file; not {type(work).__name__}.")
    if (file := NamedFile(work).file) is None:
        raise NbxError(f"There is no saved work at {work}. Export → Work in progress makes it.")
    given = {name for name, value in options.items() if value is not None}
    given |= {"model"} if given & {"smoothing", "embedder"} else set()
    saved = read_work(file)
    is_table = X is None and not is_fitted_model(source) and not isinstance(source, Explainer)
    if is_table and "model" not in given and saved.model in TITLES:
        options["model"] = saved.model  # which spares the default's trial
        if saved.model == EMBEDDING:
            if problem := why_no_embedder(saved.embedder):
                raise NbxError(f"{problem} Name it as the embedder, or name another model.")
            options["embedder"] = saved.embedder
    (restored, _, model), fit = open_work(file, opened(source, X, y, **options)[0].model, given)
    notes = []
    if count := len(to_settle(restored.waiting)):
        notes.append(
            f"{file.name}: {counted(count, 'decision')} to settle {'is' if count == 1 else 'are'} "
            f"skipped. Open it in the dashboard, under Review. {summary(fit) or ''}".strip()
        )
    decided = frozenset(row for edit in restored.edits if edit.is_review for row in edit.rows)
    return Explainer(model, restored.cut_off, decided, frozenset(restored.dismissed)), notes


def opened(
    source: Any = None,
    X: Any = None,
    y: Any = None,
    *,
    demo: str | None = None,
    test: Any = None,
    **options: Any,
) -> tuple[Explainer, RowId | None]:
    """Make the explainer, and name the row to show first if there is a best one."""
    if source is not None and demo is not None:
        raise NbxError("Give either your own data or a demo, not both.")
    threshold, first_row = options.pop("threshold", None), None
    rows = {name: given for name, given in {"X": X, "y": y}.items() if given is not None}
    if is_fitted_model(source) and not isinstance(source, Explainer):
        if "smoothing" in options:
            raise NbxError("smoothing cannot be applied to a model that is fitted. Leave it out.")
        model = model_of(source, X, y, test=test, **options)
    elif source is None:
        _refuse(rows, "a demo")
        model, first_row = demo_named(demo or "proteins").open(**options)
    elif isinstance(source, Explainer) and not (options and isinstance(source.data, Counts)):
        _refuse(rows | options, "an explainer")
        model = source.model
    elif rows:
        raise NbxError(
            "X and y go with a fitted model: nbx.explainer(fitted, X, y). "
            'With data, name the options: nbx.explainer(data, label="...").'
        )
    else:
        model = _on_table(source.data if isinstance(source, Explainer) else source, options)
    if threshold is not None:
        model = model.with_threshold(threshold)
    if test is not None:
        if model.data.edit_obstacle:
            raise NbxError(model.data.edit_obstacle)
        model, first_row = model.using(test=read_test_rows(test, model.data)), None
    is_same = isinstance(source, Explainer) and source.model is model
    return source if is_same else Explainer(model), first_row


def _on_table(source: Any, options: dict[str, Any]) -> Model:
    model, smoothing = options.pop("model", None), options.pop("smoothing", None)
    embedding = {"embedder": options.pop("embedder", None), "budget": options.pop("budget", None)}
    embedding = {name: value for name, value in embedding.items() if value is not None}
    is_fitted = is_fitted_model(model)
    weights = options.pop("sample_weight", None)
    if weights is not None and not is_fitted:
        raise NbxError("sample_weight is what a fitted model was given. Leave it out here.")
    if isinstance(source, Dataset):
        _refuse(options, "data that is already loaded")
    known = list(signature(load).parameters)[1:]
    if unknown := [name for name in options if name not in known]:
        raise not_found(
            "option", unknown[0], [*known, "model", "embedder", "smoothing", "threshold"]
        )
    if is_fitted and predicts_number(model) and "label" in options:
        options.setdefault("target", options.pop("label"))
    data = source if isinstance(source, Dataset) else load(source, **options)
    if not is_fitted:
        return built_in(data, model, smoothing, **embedding)
    _refuse({"smoothing": smoothing} if smoothing is not None else {}, "a model that is fitted")
    _refuse(embedding, "a model that is fitted")
    if data.awaits_labels:
        raise NbxError(
            f"A fitted model needs the rows that it learnt from, but {data.label_column!r} has "
            "fewer than two labels."
        )
    if not isinstance(data, LoadedData):
        raise NbxError("With such data, give the model first: nbx.explainer(fitted, X, y).")
    return model_with_table(model, data, weights)


def with_saved_model(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Load the model file among the command line's arguments. That runs its code."""
    loaded = dict(arguments)
    if path := loaded.pop("model_file", None):
        loaded["model"] = read_model(Path(path))
    return loaded


def _refuse(options: dict[str, Any], source: str) -> None:
    if options:
        raise NbxError(f"{', '.join(options)} cannot be applied to {source}. Leave it out.")
