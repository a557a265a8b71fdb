"""Anything that predicts, as a model. It is given whole rows, in the form that X has."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.errors import NbxError
from nbx_widgets.io.labels import label_cells
from nbx_widgets.models.contributions import contribution_data
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.black_box import BlackBox, TableCodec
from nbx_widgets.models.pipelines.dataset import pipeline_of
from nbx_widgets.models.pipelines.featurizer import reading
from nbx_widgets.models.pipelines.lineage import InputSpec, places_of
from nbx_widgets.models.pipelines.steps import fitted_names, flattened, is_a
from nbx_widgets.models.sampled.sampler import BACKGROUND, BUDGET, LEAST_BUDGET, Sampler
from nbx_widgets.models.shapley import shapley_model

_SEED = 0
_TRIED = 12  # rows of X, to see what the model answers


def adapt(fitted: Fitted) -> Model:
    """Adapt any model. `fitted.final` is the whole of it."""
    final = fitted.final
    fitted.allow_options(["groups", "budget", *([] if hasattr(final, "classes_") else ["labels"])])
    budget = _checked_budget(fitted.options.get("budget"))
    if fitted.codec is None:
        with reading("X"):
            fitted = replace(fitted, codec=_codec(fitted))
    codec, trainer = fitted.codec, fitted.trainer()
    assert codec is not None
    with reading("X"):
        tried = sparse.csr_array(codec.transform(_some_rows(fitted, codec)))
    seen = label_cells(fitted.y).dropna().unique().tolist()
    answers = BlackBox.of(
        trainer.final if trainer else final,
        fitted.name,
        codec.table(tried),
        fitted.options.get("labels"),
        seen,
    )
    reads = InputSpec(
        codec.input_count,
        "matrix" if codec.container == "sparse" else "table",
        gaps="always" if _takes_gaps(answers, codec, tried) else "as in X",
    )
    labels = answers.labels
    data = fitted.dataset(reads, labels) if labels else contribution_data(fitted, reads, ())
    rows = np.random.default_rng(_SEED).permutation(data.typical_positions)[:BACKGROUND]
    sampler = Sampler(
        answers=answers,
        codec=codec,
        owners=data.featurizer.owners,
        is_token=data.features.is_token,
        background=data.as_read.weights[rows],
        budget=budget,
    )
    options = {
        name: value for name, value in fitted.options.items() if name not in ("labels", "budget")
    }
    return shapley_model(
        replace(fitted, options=options), data, answers.scale, sampler, trainer=trainer
    )


def _checked_budget(budget: object) -> int:
    if budget is None:
        return BUDGET
    if not isinstance(budget, int | np.integer) or budget < LEAST_BUDGET:
        raise NbxError(
            f"budget is the most rows that are sent to the model for one explanation, so it must "
            f"be a whole number, {LEAST_BUDGET} or more; not {budget!r}."
        )
    return int(budget) - 1  # `predict` sends a row before it asks for its reasons


def _some_rows(fitted: Fitted, codec: TableCodec) -> Any:
    if fitted.rows is None:
        rows = fitted.reaching(codec.names)
        rows = sparse.csr_array(rows) if sparse.issparse(rows) else rows
        return getattr(rows, "iloc", rows)[:_TRIED]
    featurizer, rows = pipeline_of(fitted.rows), fitted.rows.training_positions[:_TRIED]
    return featurizer.transformers.raw_table(fitted.rows.frame.iloc[rows], featurizer.columns)


def _takes_gaps(answers: BlackBox, codec: TableCodec, tried: Any) -> bool:
    if codec.container == "sparse":
        return False
    if len(codec.codes) == codec.width:  # it reads no number, so there is nothing to ask
        return True
    row = tried[[0], : len(codec.kept)].toarray()
    row[:, ~np.isin(codec.kept, list(codec.codes))] = np.nan
    try:
        with np.errstate(all="ignore"):
            answers.scores(codec.table(sparse.csr_array(row)))
    except NbxError:
        return False
    return True


def _codec(fitted: Fitted) -> TableCodec:
    names = _names(fitted.final, fitted.X)
    rows = fitted.reaching(names)
    if sparse.issparse(rows):
        return TableCodec.of(rows, None)
    grid = rows if isinstance(rows, pd.DataFrame | np.ndarray) else np.array(rows, dtype=object)
    is_flat = grid.ndim == 1 and any(isinstance(cell, str) for cell in grid)
    if not (is_flat or grid.ndim == 2) or not len(grid):
        raise NbxError(
            f"X has the shape {grid.shape}, but must be a table with rows, or a list of texts. "
            "For any other input, explain a function that takes such rows and converts them."
        )
    if is_flat:
        return TableCodec.of(rows, None, texts=[0])
    width = getattr(fitted.final, "n_features_in_", grid.shape[1])
    if width != grid.shape[1]:
        raise NbxError(
            f"The model reads rows of {width:,} values, but X has the shape {grid.shape}. "
            "Pass X as it was given to fit."
        )
    frame, first = pd.DataFrame(grid), (flattened(fitted.final) or [None])[0]
    unread: set[int] = set()
    if is_a(first, "ColumnTransformer"):
        parts = [
            (chosen, places_of(first, chosen))
            for _, part, chosen in first.transformers_
            if part != "drop"
        ]
        unread = set(range(width)).difference(*(places for _, places in parts))
        # Only a step that reads texts is given a column by itself, and not in a list.
        alone = {places[0] for chosen, places in parts if np.isscalar(chosen)}
        texts = [at for at in alone if _has_words(frame.iloc[:, at])]
        texts += [at for at in _free_places(first, unread | alone) if _is_text(frame.iloc[:, at])]
    else:
        texts = [at for at in range(width) if _is_text(frame.iloc[:, at])]
    return TableCodec.of(rows, names, texts=texts).leaving_out(unread)


def _free_places(transformer: Any, taken: set[int]) -> set[int]:
    """Return the columns that go to no encoder of categories, which needs whole values."""
    encoded = (
        places_of(transformer, chosen)
        for _, part, chosen in transformer.transformers_
        if any(is_a(step, "_BaseEncoder") for step in flattened(part))
    )
    return set(range(transformer.n_features_in_)).difference(taken, *encoded)


def _names(model: Any, X: Any) -> Sequence[Hashable] | None:
    """Name the columns: for a function those of X, for an estimator those it was fitted on."""
    if (names := fitted_names(model, getattr(X, "columns", ()))) is not None:
        return names
    is_unnamed = hasattr(model, "n_features_in_")
    return list(X.columns) if isinstance(X, pd.DataFrame) and not is_unnamed else None


def _has_words(cells: "pd.Series[Any]") -> bool:
    return pd.api.types.infer_dtype(cells) == "string"


def _is_text(cells: "pd.Series[Any]") -> bool:
    """Tell whether cells have several words, which few rows have in common."""
    if not _has_words(cells):
        return False
    texts = cells.dropna().iloc[:2000]
    return texts.nunique() > len(texts) / 2 and texts.str.count(r"\S+").mean() >= 2
