"""The steps, the estimator and the threshold of a model, as one scikit-learn Pipeline."""

import io
import pickle
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from operator import itemgetter, methodcaller
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_expit, logsumexp
from sklearn import model_selection
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler

from nbx_widgets.data.features import stacked
from nbx_widgets.data.types import TIE, Floats, Ints
from nbx_widgets.errors import NbxError, in_brief
from nbx_widgets.models.additive import TermScorer, Weighted
from nbx_widgets.models.agreement import made_up_rows
from nbx_widgets.models.built_in.recipes import StandardPreprocessor
from nbx_widgets.models.export.columns import as_steps, reading_steps
from nbx_widgets.models.export.frozen import FrozenModel
from nbx_widgets.models.fitted import InputSelector
from nbx_widgets.models.pipelines.black_box import TableCodec
from nbx_widgets.models.pipelines.featurizer import Cells, PipelineFeaturizer
from nbx_widgets.models.pipelines.steps import Resampler, flattened

_MOST_LOG_ODDS = 12.0  # above this, BernoulliNB loses the digits of one less a probability


def pipeline_of_model(model: FrozenModel) -> Pipeline:
    """Build the pipeline, and check it against the model on made-up rows."""
    if obstacle := model.pipeline_obstacle:
        raise NbxError(obstacle)
    rows = made_up_rows(model.featurizer)
    try:
        pipeline, sample = _build(model, rows)
        with np.errstate(all="ignore"):  # with alpha 0, scikit-learn takes the logarithm of 0
            agrees = _agrees(pipeline, sample, model, rows)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise NbxError(model.no_pipeline(f"it fails on sample rows: {in_brief(error)}")) from error
    if not agrees:
        raise NbxError(model.no_pipeline("it would give other predictions on sample rows"))
    return pipeline


def as_joblib(pipeline: Pipeline) -> bytes:
    file = io.BytesIO()
    try:
        joblib.dump(pipeline, file)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise NbxError(f"This model holds code that cannot be saved to a file: {error}") from None
    return file.getvalue()


def _build(model: FrozenModel, rows: Sequence[Cells]) -> tuple[Pipeline, Any]:
    """Return the pipeline, and the rows in the form that it takes."""
    featurizer, codec = model.featurizer, getattr(model.scorer, "codec", None)
    order: Ints
    if isinstance(featurizer, PipelineFeaturizer):
        sample = featurizer.transformers.raw_rows(rows)
        sample = (
            sample if featurizer.transformers.steps or not codec else codec.in_container(sample)
        )
        steps, order = _users_steps(featurizer, sample), np.arange(len(featurizer.owners))
        steps += _codec_steps(codec) if codec else []
    else:
        sample = pd.DataFrame(list(rows))
        steps, order = reading_steps(featurizer, sample, is_dense=codec is not None)

    if model.estimator is None:
        final = _from_weights(model, order)
        if isinstance(inputs := _through(steps, sample), pd.DataFrame):
            final.feature_names_in_ = inputs.columns.to_numpy(object)
    else:
        *more, final = flattened(deepcopy(model.estimator.fitted))
        steps += [step for step in more if not hasattr(step, "fit_resample")]
        final = _with_labels(final, model.classes) if model.labels else final
        final = _rescaled(final, model.estimator.factor, model.estimator.offset)
    if model.threshold is not None:
        # A probability that equals the threshold on paper may be a hair below it.
        threshold = model.threshold * (1 - TIE)
        final = model_selection.FixedThresholdClassifier(
            final, threshold=threshold, response_method="predict_proba"
        )
        final.estimator_ = final.estimator
    return make_pipeline(*steps, final), sample


def _agrees(pipeline: Pipeline, sample: Any, model: FrozenModel, rows: Sequence[Cells]) -> bool:
    featurizer = model.featurizer
    inputs = stacked([featurizer.encode(cells).as_read for cells in rows], len(featurizer.owners))
    tolerance = 1e-4 if featurizer.is_fixed else 1e-8  # a user's model may compute in float32
    is_close = partial(np.allclose, rtol=tolerance, atol=tolerance)
    expected, predicted = model.predict(inputs), np.ravel(pipeline.predict(deepcopy(sample)))
    if not model.labels:
        return bool(is_close(predicted, expected))
    if model.scorer.scale.link is None:
        return bool((predicted == expected).all())
    chances = pipeline.predict_proba(sample)
    # With alpha 0, or where no head of one-vs-rest claims a row, scikit-learn has no answer.
    answered = chances.sum(axis=1) > 0
    is_same = is_close(chances[answered], model.predict_proba(inputs)[answered])
    return bool(is_same and answered.any() and (predicted == expected)[answered].all())


def _through(steps: Sequence[Any], rows: Any) -> Any:
    rows = deepcopy(rows)
    for step in steps:
        rows = step.transform(rows)
    return rows


def _users_steps(featurizer: PipelineFeaturizer, sample: Any) -> list[Any]:
    """Return copies of the user's transformers, less the outputs that edits have dropped."""
    steps: list[Any] = []
    for step in featurizer.transformers.steps:
        if isinstance(step, InputSelector):
            steps += _selecting(step.kept, _through(steps, sample))
        elif not isinstance(step, Resampler | TableCodec):
            steps.append(deepcopy(step))
    if len(featurizer.kept_outputs) < len(featurizer.output_names):
        steps += _selecting(featurizer.kept_outputs, _through(steps, sample))
    return steps


def _selecting(kept: Ints, example: Any) -> list[Any]:
    if isinstance(example, pd.DataFrame):
        return as_steps(itemgetter(list(example.columns[kept])))
    container = sparse.csr_matrix if sparse.issparse(example) else np.asarray
    return as_steps(container, itemgetter((slice(None), kept)))


def _codec_steps(codec: TableCodec) -> list[Any]:
    """Return steps that hold dropped columns constant, and give categories their types."""
    is_kept = np.isin(np.arange(codec.width), codec.kept)
    if codec.container == "sparse" and codec.blanks:
        return as_steps(sparse.csr_matrix, methodcaller("dot", sparse.diags(is_kept * 1.0)))
    if codec.container not in ("table", "array"):
        return []
    row = pd.DataFrame(codec.table(sparse.csr_array(np.ones((1, len(codec.kept))))))
    is_constant = ~is_kept & row.iloc[0].notna().to_numpy()  # a gap marks a column never read
    if codec.container == "array":
        return as_steps(partial(np.where, is_constant, row.to_numpy())) if is_constant.any() else []
    functions = []
    if is_constant.any():
        constants = {str(name): row[name].iloc[0] for name in row.columns[is_constant]}
        functions.append(methodcaller("assign", **constants))
    if categories := row.select_dtypes("category").dtypes.to_dict():
        functions.append(methodcaller("astype", dict.fromkeys(categories, object)))
        functions.append(methodcaller("astype", categories))
    return as_steps(*functions)


def _with_labels(classifier: Any, labels: Any) -> Any:
    """Make a classifier that was fitted on 0, 1 and so on answer with the labels."""
    if list(getattr(classifier, "classes_", labels)) == list(labels):
        return classifier
    if "classes_" in vars(classifier):
        classifier.classes_ = labels
        return classifier
    # XGBoost's labels cannot be set. A vote of one translates them.
    vote = VotingClassifier([("model", classifier)], voting="soft")
    vote.estimators_, vote.le_ = [classifier], LabelEncoder()
    vote.classes_ = vote.le_.classes_ = labels
    return vote


def _rescaled(regressor: Any, factor: float, offset: float) -> Any:
    if (factor, offset) == (1, 0):
        return regressor
    scaler = StandardScaler()
    scaler.scale_, scaler.mean_ = np.array([factor]), np.array([offset])
    whole = TransformedTargetRegressor(regressor, transformer=StandardScaler())
    vars(whole).update(regressor_=regressor, transformer_=scaler, _training_dim=1)
    return whole


def _from_weights(model: FrozenModel, order: Ints) -> Any:
    """Return scikit-learn's own class for a model whose scores are linear in its inputs."""
    scorer, featurizer = model.scorer, model.featurizer
    assert isinstance(scorer, TermScorer)
    assert isinstance(scorer.form, Weighted)
    weights, prior = scorer.form.weights[order].T, scorer.prior
    if (absent := scorer.form.absent_weights) is not None:
        weights, prior = weights - absent[order].T, prior + absent.sum(axis=0)
    if not model.labels:
        return _fitted(Ridge(), coef_=weights[0], intercept_=prior[0], n_features_in_=len(order))

    # The first label wins a tie. Without this nudge, rounding noise would decide.
    prior = prior - prior.max() - TIE * np.arange(len(prior)) / len(prior)
    weights, prior = weights * np.log(2), prior * np.log(2)
    if isinstance(featurizer, PipelineFeaturizer):
        threshold = featurizer.transformers.threshold
        is_bernoulli = threshold is not None or model.name == "BernoulliNB"
        is_multinomial = model.name == "MultinomialNB"
    else:
        threshold, is_bernoulli = None, not featurizer.counts_tokens
        preprocessor = featurizer.preprocessor
        is_multinomial = (
            not isinstance(preprocessor, StandardPreprocessor) or preprocessor.centres is None
        )

    if is_bernoulli:
        final = _bernoulli(weights, prior, threshold)
    elif is_multinomial:
        prior -= logsumexp(prior)
        final = _fitted(MultinomialNB(), feature_log_prob_=weights, class_log_prior_=prior)
    else:
        if len(prior) == 2:  # the one output speaks for the second label
            weights, prior = np.diff(weights, axis=0), np.diff(prior)
        final = _fitted(LogisticRegression(), coef_=weights, intercept_=prior)
    return _fitted(final, classes_=model.classes, n_features_in_=len(order))


def _bernoulli(log_odds: Floats, empty: Floats, threshold: float | None) -> BernoulliNB:
    """Return the model with these weights, and these scores of a row without tokens.

    BernoulliNB adds a term for every absent input, which the prior takes back.
    """
    log_odds = log_odds - np.maximum(log_odds.max(axis=0) - _MOST_LOG_ODDS, 0)
    present = log_expit(log_odds)
    prior = empty - np.log(1 - np.exp(present)).sum(axis=1)
    prior -= logsumexp(prior)
    return _fitted(
        BernoulliNB(binarize=threshold), feature_log_prob_=present, class_log_prior_=prior
    )


def _fitted(estimator: Any, **attributes: Any) -> Any:
    vars(estimator).update(attributes)
    return estimator
