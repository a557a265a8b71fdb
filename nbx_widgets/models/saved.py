"""A model that was saved to a file, and a table's rows in the form that it was fitted on."""

import sys
import warnings
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.io.parsers.readers import STR_NA_VALUES  # type: ignore[attr-defined]

from nbx_widgets.data.columns import notation_of, numbers_in
from nbx_widgets.data.later_rows import as_values
from nbx_widgets.data.schema.cells import (
    SPREADSHEET_ERRORS,
    category_key,
    cell_text,
    fold,
    holds_text,
)
from nbx_widgets.errors import NbxError, in_brief, listed, not_found
from nbx_widgets.io.roles import OPTION_OF, match_column
from nbx_widgets.io.table import LoadedData
from nbx_widgets.models.families import is_fitted_model, model_of
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.steps import (
    as_estimator,
    fitted_names,
    flattened,
    is_a,
    knows_codes,
    leaves,
    taken_apart,
)
from nbx_widgets.models.trees.adapter import declared_categories

_PACKAGES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def read_model(path: Path) -> Any:
    """Load a model, which runs the file's code. Only a path typed as a command may come here."""
    import joblib

    sys.path.append(str(path.parent))  # for a module of the user's own steps, beside the file
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = joblib.load(path)
    except OSError as error:
        raise NbxError(f"Cannot read {path.name}: {error.strerror or error}.") from None
    except Exception as error:  # its code may raise anything
        _check_versions(caught, path)
        raise NbxError(_why_unreadable(error, path)) from None
    _check_versions(caught, path)
    if not is_fitted_model(model):
        raise NbxError(
            f"{path.name} holds a {type(model).__name__}, and no model. "
            "Save the fitted model by itself: joblib.dump(model, path)."
        )
    return model


def _check_versions(caught: list[warnings.WarningMessage], path: Path) -> None:
    """Refuse a model from another version of scikit-learn, unless that only mends bugs."""
    for message in (warning.message for warning in caught):
        saved, here = (
            getattr(message, f"{age}_sklearn_version", "") for age in ("original", "current")
        )
        if saved.split(".")[:2] != here.split(".")[:2]:
            raise NbxError(
                f"{path.name} was saved with scikit-learn version {saved}, and this is {here}. "
                f"Install scikit-learn=={saved}, or fit and save the model again."
            )


def _why_unreadable(error: Exception, path: Path) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        package = error.name.partition(".")[0]
        if package not in sys.modules:
            return (
                f"{path.name} needs {_PACKAGES.get(package, package)}, which is not installed. "
                "Install it or, if it is your own module, put it beside the model."
            )
    reason = in_brief(error)
    if "__main__" in reason:
        return (
            f"{path.name} needs code from the script that saved it ({reason}). Move that code to a "
            "module beside the model, import it from there, and save the model again."
        )
    return (
        f"{path.name} is no model that joblib or pickle saved with these versions of its libraries "
        f"({type(error).__name__}: {reason}). Save it again with joblib.dump."
    )


def predicts_number(model: Any) -> bool:
    return is_a((flattened(as_estimator(model)) or [model])[-1], "RegressorMixin")


def model_with_table(source: Any, data: LoadedData, weights: Any = None) -> Model:
    """Adapt a model, with the table's labelled rows as those that it was fitted on.

    `weights` may name a column.
    """
    source = as_estimator(source)
    named = fitted_names(source, list(data.examples.frame.columns)) or ()
    data = data.showing([*map(str, named), *([weights] if isinstance(weights, str) else [])])
    frame = _as_pandas_reads_it(source, data)
    weight_column = match_column(frame.columns, weights) if isinstance(weights, str) else None
    if isinstance(weights, str) and weight_column is None:
        raise not_found("column", weights, frame.columns)
    weights = weights if weight_column is None else frame[weight_column]
    columns = _columns_read(source, data, weight_column)
    frame = frame.rename(columns=columns)
    X: Any = frame[list(columns.values())]
    if X.shape[1] == 1 and _reads_texts(source):
        X = X.iloc[:, 0].fillna("")
    model = model_of(source, X, _truths(source, data), sample_weight=weights, name=data.name)
    # The other columns are there to be searched, and to be in the corrected data.
    read = model.data.frame
    whole = pd.concat([read, frame.drop(columns=read.columns, errors="ignore")], axis=1)
    shown = replace(
        model.data,
        frame=whole.loc[read.index, [*frame.columns, *read.columns.difference(frame.columns)]],
        id_column=data.id_column,
        links=data.links,
        queries=data.queries,
        notes=(*data.examples.notes, *model.data.notes),
    )
    return replace(model, data=shown)


def _as_pandas_reads_it(source: Any, data: LoadedData) -> pd.DataFrame:
    """Type the table as pandas would. But "None" stays a category if the model knows it."""
    frame = data.for_programs(data.frame.copy())
    if data.source.origin is None:
        return frame
    categories = [
        values for step in leaves([source]) for values in getattr(step, "categories_", ())
    ]
    categories += filter(None, declared_categories(taken_apart(source)[1]).values())
    known = {value for values in categories for value in values if isinstance(value, str)}
    for name, column in data.featurizer.columns.items():
        if (notation := notation_of(column)) and column.kind == "date" and data.options["dates"]:
            frame[name] = pd.Series(
                as_values(notation, numbers_in(column, frame[name])), frame.index
            ).infer_objects()
    kinds = {name: column.kind for name, column in data.featurizer.columns.items()}
    names = [
        name
        for name in frame.columns
        if name != data.id_column and holds_text(frame[name]) and kinds.get(name) != "text"
    ]
    if names:
        respelt = frame[names].apply(_as_the_model_spells, known=known)
        text = StringIO(respelt.to_csv(index=False))
        marks = STR_NA_VALUES | set(map(str.upper, SPREADSHEET_ERRORS))
        gaps = {"na_values": list(marks - known), "keep_default_na": False}
        read = pd.read_csv(text, low_memory=False, skip_blank_lines=False, **gaps)  # type: ignore[call-overload]
        frame[names] = read.set_axis(names, axis=1).set_axis(frame.index)
    return frame


def _as_the_model_spells(cells: "pd.Series[Any]", known: set[str]) -> "pd.Series[Any]":
    """Respell " South " and "SOUTH" as "South", in a column with other known categories."""
    distinct = set(cells.dropna().unique()) if known else set()
    if not distinct & known:
        return cells
    by_key = {category_key(value): value for value in sorted(known)}
    return cells.replace(
        {value: by_key.get(category_key(value), value) for value in distinct - known}
    )


def _reads_texts(source: Any) -> bool:
    if is_a(source, "TextClassificationPipeline", library="transformers"):
        return True
    first = (flattened(source) or [source])[0]
    return hasattr(source, "get_params") and not hasattr(first, "n_features_in_")


def _columns_read(source: Any, data: LoadedData, weight_column: str | None) -> dict[str, str]:
    """Map the table's columns that the model reads, in its order, to its names for them."""
    taken = data.label_column, data.id_column, weight_column
    free = [name for name in data.frame.columns if name not in taken]
    if names := list(map(str, fitted_names(source, free) or ())):
        found = {name: match_column(data.frame.columns, name) for name in names}
        if lacking := [name for name, heading in found.items() if heading is None]:
            raise NbxError(
                f"The model was fitted on columns that {data.name} lacks: {listed(lacking)}. "
                f"Its columns are: {listed(data.frame.columns)}."
            )
        if data.label_column in found.values():
            raise NbxError(
                f"The model reads {data.label_column!r}, so that is not what it predicts."
            )
        return {str(heading): name for name, heading in found.items()}
    is_named = any(data.options[option] for option in OPTION_OF.values())
    chosen = list(data.featurizer.columns) if is_named else free
    if _reads_texts(source) and len(chosen) > 1:
        chosen = [name for name, column in data.featurizer.columns.items() if column.kind == "text"]
    width = 1 if _reads_texts(source) else getattr(source, "n_features_in_", len(chosen))
    if len(chosen) != width:
        raise NbxError(
            f"The model reads {width:,} of the columns, and has no names for them. Name them as "
            f"text, numbers or categories, from: {listed(free)}."
        )
    return {name: name for name in chosen}


def _truths(source: Any, data: LoadedData) -> "pd.Series[Any]":
    """Return the labels as the model spells them."""
    if not data.labels and hasattr(source, "classes_"):
        raise NbxError("This model predicts labels, so name its column as label, not as target.")
    if not data.labels:
        return pd.Series(data.truths, data.frame.index, name=data.label_column)
    classes = list(getattr(source, "classes_", data.labels))
    known = {fold(cell_text(label)): label for label in classes}
    if known.keys().isdisjoint(fold(cell_text(label)) for label in data.labels) and knows_codes(
        taken_apart(source)[1]
    ):
        known = {fold(cell_text(label)): label for label in data.labels}
    if stray := [label for label in data.labels if fold(cell_text(label)) not in known]:
        raise NbxError(
            f"The column {data.label_column!r} has the labels {listed(stray)}, but the model's are "
            f"{listed(classes)}. Give it the labels as the model was fitted on them."
        )
    labels = pd.Series(
        [*(known[fold(cell_text(label))] for label in data.labels), None], dtype=object
    )
    return labels.iloc[data.codes].set_axis(data.frame.index).rename(data.label_column)
