"""A fitted scikit-learn classifier as an Explainer."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.errors import NbxError
from nbx_widgets.models.naive_bayes.adapter import counts_or_obstacle
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.parameters import additive_of, scale_of
from nbx_widgets.models.networks.scikit import logistic_explainer
from nbx_widgets.models.pipelines.encoder import PipelineEncoder
from nbx_widgets.models.pipelines.intake import checked_names, intake_of
from nbx_widgets.models.pipelines.layout import encoder_of
from nbx_widgets.models.pipelines.lineage import Lineage, Origin
from nbx_widgets.models.pipelines.rows import Rows
from nbx_widgets.models.pipelines.steps import taken_apart, unsupported
from nbx_widgets.models.pipelines.transformers import reading
from nbx_widgets.public.explainer import Explainer

from . import agreement


def explainer_of(
    fitted: Any,
    rows: Any,
    labels: Any,
    *,
    feature_names: Iterable[object] | None = None,
    **others: object,
) -> Explainer:
    """`rows` and `labels` are X and y, or None. Rows without labels are queries."""
    if others:
        raise NbxError(f"{', '.join(others)} cannot be applied to a fitted model. Leave it out.")
    if rows is None and labels is not None:
        raise NbxError("y was given without X. Pass both, or neither.")
    steps, classifier = taken_apart(fitted)
    steps = deepcopy(steps)  # so that fitting the user's model again leaves this one as it is
    names = feature_names if feature_names is None else checked_names(feature_names)
    with reading("X"):
        encoder, table = _encoder(steps, classifier, rows, names)
        given = Rows.of(encoder, rows, table, labels)
        data = given.dataset(type(classifier).__name__, classifier.classes_.tolist())
        cells, raw = agreement.sample(given, data)
        tolerance = agreement.tolerance_for(steps, classifier, rows, deepcopy(raw))
    explainer = _explainer(classifier, data, encoder, tolerance)
    agreement.check(explainer, fitted, cells, raw, tolerance)
    if isinstance(classifier, LogisticRegression):
        build = partial(logistic_explainer, steps, deepcopy(classifier), rows, labels, names)
        return replace(explainer, build_network=build)
    return explainer


def _encoder(
    steps: list[Any], classifier: Any, rows: Any, names: list[str] | None
) -> tuple[PipelineEncoder, pd.DataFrame | None]:
    """The encoder; and X as a table, unless it is a matrix of tokens."""
    first, lineage = [*steps, classifier][0], Lineage()
    raw = [Origin(place) for place in range(getattr(first, "n_features_in_", 1))]
    try:
        origins = lineage.through(steps, raw)
    except (AttributeError, ValueError) as error:  # fitted attributes are missing
        raise unsupported("A step of the pipeline is not fitted. Call fit first.") from error
    if len(origins) != classifier.n_features_in_:
        raise NbxError(
            f"The pipeline gives {len(origins):,} values a row, but its classifier was fitted on "
            f"{classifier.n_features_in_:,}. Fit the pipeline as a whole."
        )
    intake = intake_of(first, classifier, lineage, rows, names)
    table = None if rows is None or intake.form == "matrix" else intake.table(rows)
    encoder = encoder_of(steps, classifier, intake, lineage, origins, table)
    if intake.form == "documents" and names not in (None, encoder.features.names):
        raise NbxError("The pipeline's vectoriser names the features. Leave feature_names out.")
    return encoder, table


def _explainer(
    classifier: Any, data: Dataset, encoder: PipelineEncoder, tolerance: float
) -> Explainer:
    """By its counts where X and y give them, and else by the model's own parameters."""
    scale, counts = scale_of(classifier), counts_or_obstacle(classifier, data.as_read, tolerance)
    if isinstance(counts, str):
        model = additive_of(classifier, data.as_read.features)
        return Explainer(data, model, data.name, scale, counting_obstacle=counts)
    if isinstance(counts, NaiveBayes):
        encoder = replace(encoder, accepts=lambda _, values: values == 1)
    elif not encoder.is_gathered:
        encoder = replace(encoder, accepts=lambda _, values: values > 0)
    return Explainer(replace(data, encoder=encoder), counts, data.name, scale)
