"""The built-in models by name, and the trial on a sample that chooses one for "auto"."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from nbx_widgets.data.arrays import sample_of, winner
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.information import mutual_information
from nbx_widgets.data.types import Bools, Ints
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.built_in.recipes import (
    EMBEDDING,
    MOST_COLUMNS,
    RECIPES,
    Trained,
    bytes_to_fit,
    every_slot,
    output_count,
    stage_count,
    text_columns,
    trained,
    why_too_large,
)
from nbx_widgets.models.embedding import hub
from nbx_widgets.models.embedding.embedder import embedder_from, text_of
from nbx_widgets.models.model import Choice, Model
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counts import Lidstone, Proportional, smoothing_from
from nbx_widgets.models.naive_bayes.model import CountingModel
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.untrained import Untrained
from nbx_widgets.models.validation import NO_FOLD, assign_folds

PAPERS = "naive-bayes"
_SAMPLE = 5000
_WORTH_IT = 0.2  # of naive Bayes's mistakes
_FEWEST_MISTAKES = 5  # no rival can remove fewer by over two standard errors
_FEWEST_ROWS = 50
_FEW_LABELS = 1000  # among them, rows that were chosen for being hard make a trial say little
_TELLING = 10  # features of each sort that are compared
# Work is counted in units of which a core does one to three billion a second.
_TRIAL_WORK, _MOST_WORK = 1.2e10, 6e10
_MOST_BYTES = 1.2e9  # that a fit holds at once


def chosen(data: Dataset) -> tuple[str, Choice]:
    """Name the model for labelled rows in memory, and say why."""
    waiting = len(data.unlabelled_positions) - len(data.queries)
    is_being_labelled = len(data) <= _FEW_LABELS and waiting > max(2 * len(data), _FEWEST_ROWS)
    if is_being_labelled and bytes_to_fit(data, "logistic") <= _MOST_BYTES:
        reason = "most rows have no label yet, and it learns well from few"
        return "logistic", Choice(f"Logistic regression was chosen: {reason}.", PAPERS)
    sample = _sample_of(data.with_presence())
    rival = _rival_for(sample)
    title = RECIPES[rival].title.lower()
    if _work(data, rival) > _MOST_WORK or bytes_to_fit(data, rival) > _MOST_BYTES:
        reason = f"{title} may do better, but would take minutes or gigabytes on this much data"
        offered = None if why_too_large(data, rival) else rival
        return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.", offered)
    folds = assign_folds(sample)
    affordable = max(int(_TRIAL_WORK // _work(sample, rival)), 1)
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds[folds != NO_FOLD])]
    parts = parts[:affordable]
    mistakes = np.concatenate([np.zeros(0, bool), *(_mistakes_by_counts(sample, p) for p in parts)])
    if mistakes.sum() < _FEWEST_MISTAKES or len(mistakes) < _FEWEST_ROWS:
        few = (
            "it makes too few mistakes"
            if len(mistakes) >= _FEWEST_ROWS
            else "there are too few rows"
        )
        reason = f"{few} for another model to prove better"
        return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.")
    sample = sample.with_counts()
    theirs = np.concatenate([_mistakes_by_recipe(sample, rows, rival) for rows in parts])
    gains = mistakes.astype(float) - theirs
    is_better = gains.mean() >= _WORTH_IT * mistakes.mean()
    is_better &= gains.mean() > 2 * gains.std() / np.sqrt(len(gains))
    counts = f"in a trial on {len(mistakes):,} held-out rows"
    if is_better:
        reason = f"{counts} it made {theirs.sum():,} mistakes, and naive Bayes {mistakes.sum():,}"
        return rival, Choice(f"{RECIPES[rival].title} was chosen: {reason}.", PAPERS)
    reason = f"{counts} it made {mistakes.sum():,} mistakes, and {title} {theirs.sum():,}"
    reason += ", which is not clearly better" if theirs.sum() < mistakes.sum() else ""
    return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.")


def _sample_of(data: Dataset) -> Dataset:
    if len(data) <= _SAMPLE:
        return data
    rows = sample_of(data.training_positions, _SAMPLE)
    present, codes = np.unique(data.codes[rows], return_inverse=True)
    labels = tuple(data.labels[code] for code in present.tolist())
    parts = (
        data.frame.iloc[rows],
        data.label_column,
        labels,
        codes,
        data.matrix[rows],
        data.featurizer,
    )
    return Dataset(*parts, id_column=data.id_column)


def _rival_for(data: Dataset) -> str:
    """Choose boosting if the columns say more about the label than words and tokens do."""
    is_token = data.features.is_token
    if is_token.all() or not is_token.any():
        return "logistic" if is_token.all() else "boosting"
    bits = mutual_information(data.features, data.count(), data.sizes)
    tokens, columns = (np.sort(bits[kind])[-_TELLING:].sum() for kind in (is_token, ~is_token))
    return "logistic" if tokens > columns else "boosting"


def _work(data: Dataset, rival: str) -> float:
    """Estimate the work of one fit."""
    outputs = output_count(data)
    if rival == "logistic":
        used = min(data.matrix.shape[1], data.matrix.nnz)
        return 200.0 * outputs * int(data.matrix.nnz + 10 * len(data) + 20 * used)
    columns = min(len(data.features), MOST_COLUMNS)
    return stage_count(data) * outputs * (3.0 * len(data) * (columns + 10) + 5e4 * (columns + 40))


def _mistakes_by_counts(data: Dataset, rows: Ints) -> Bools:
    rest = data.without(rows)
    counts = NaiveBayes(rest.features, rest.count(), rest.sizes, Proportional())
    mistakes: Bools = winner(counts.scores(data.matrix[rows])) != data.codes[rows]
    return mistakes


def _mistakes_by_recipe(data: Dataset, rows: Ints, name: str) -> Bools:
    recipe, rest = RECIPES[name], data.without(rows)
    inputs, known = rest.inputs_from(recipe.preprocessor(rest)), rest.training_positions
    inputs = inputs[:, np.union1d(inputs.indices, [0])]  # a sample lacks most of the vocabulary
    estimator = recipe.fit_to(rest, recipe.table(inputs[known]), data.codes[known])
    mistakes: Bools = estimator.predict(recipe.table(inputs[rows])) != data.codes[rows]
    return mistakes


AUTO = "auto"
_USERS_EMBEDDER = "a folder or a function"
_NAIVE_BAYES = {"naive-bayes": "Naive Bayes", "multinomial": "Multinomial naive Bayes"}
TITLES = _NAIVE_BAYES | {name: recipe.title for name, recipe in RECIPES.items()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Multinomial(CountingModel):
    """A category or a bin counts as one more token of its row."""

    @classmethod
    def on(cls, data: Dataset, alpha: float) -> Self:
        data = data.with_counts()
        data = data.with_preprocessor(every_slot(data.features)) if data.features.values else data
        counts = Multinomial(data.as_read.features, data.as_read.sums(), data.sizes, alpha)
        return cls(data=data, name=TITLES["multinomial"], counts=counts)

    @property
    def editable_data(self) -> Dataset:
        return self.data.with_counts()

    def refit(self, data: Dataset) -> Self:
        assert isinstance(self.counts, Multinomial)
        return self.on(data, float(self.counts.alpha))


def choices_for(data: Dataset) -> tuple[str, ...]:
    """Name the models that suit the data. The first is the default, where no trial decides."""
    if data.why_not_editable:
        return ("naive-bayes",)
    wanted = "numbers" if data.predicts_number else "labels"
    recipes = tuple(name for name, recipe in RECIPES.items() if wanted in recipe.predicts)
    if not text_columns(data):
        recipes = tuple(name for name in recipes if name != EMBEDDING)
    return recipes if data.predicts_number else (*_NAIVE_BAYES, *recipes)


def built_in(
    data: Dataset,
    choice: object = None,
    smoothing: object = None,
    embedder: object = None,
    budget: object = None,
) -> Model:
    choice = None if isinstance(choice, str) and choice.strip().lower() == AUTO else choice
    has_options = embedder is not None or budget is not None
    choice = EMBEDDING if choice is None and has_options else choice
    if choice is not None and not data.featurizer.is_fixed and _checked(choice, data) == EMBEDDING:
        if has_options or data.featurizer.embedder is None:
            data = _embedded(data, embedder, budget)
    elif has_options:
        raise NbxError("embedder and budget are for the model embedding. Leave them out.")
    if data.awaits_labels:
        name = AUTO if choice is None else _checked(choice, data)
        train = partial(built_in, choice=name, smoothing=smoothing)
        return Untrained(data=data, choice=name, train=train)
    is_open = data.labels and len(choices_for(data)) > 1 and not data.featurizer.is_fixed
    if choice is None and smoothing is None and is_open:
        name, why = chosen(data)
        return replace(built_in(data, name), why_chosen=why)
    if data.featurizer.is_fixed and (choice not in (None, "naive-bayes") or not data.labels):
        raise NbxError("This data is as a fitted model reads it. Give its to_frame() to load.")
    choice = choices_for(data)[0] if choice is None else _checked(choice, data)
    if smoothing is not None and choice in RECIPES:
        raise NbxError(f"smoothing is for naive Bayes, and not for {choice}. Leave it out.")
    if choice in RECIPES:
        return trained(data, choice)
    smoother = smoothing_from("proportional" if smoothing is None else smoothing)
    if choice == "naive-bayes":
        return CountingModel.trained_on(data.with_presence(), smoother)
    if smoothing == "proportional":
        raise NbxError("For multinomial, smoothing is a number above 0. It is 1 if left out.")
    return _Multinomial.on(data, smoother.alpha if isinstance(smoother, Lidstone) else 1.0)


def _embedded(data: Dataset, given: object, budget: object) -> Dataset:
    """Embed every row's texts, with the default embedder or the one that a user gave."""
    texts = [list(map(text_of, data.frame[column.name].tolist())) for column in text_columns(data)]
    embedder = embedder_from(given, budget, texts)
    for column in texts:
        embedder.numbers(column)
    return replace(data, featurizer=replace(data.featurizer, embedder=embedder))


def embedding_offer() -> str:
    """Say what the default embedder is good for, and what it takes to use it."""
    if hub.on_disk(hub.DEFAULT):
        return "It knows English."
    return f"It knows English, and takes a download of {hub.DEFAULT_MEGABYTES} MB. No text is sent."


def embedder_name(model: Model) -> str | None:
    """Name a model's embedder for saved work. A user's folder or function stays private."""
    if choice_of(model) != EMBEDDING:
        return None
    name: str | None = model.data.featurizer.embedder.name
    return name or _USERS_EMBEDDER


def as_saved(base: Model, choice: str, embedder: str | None) -> Model:
    """Train the model that saved work names. Opening a file never downloads anything."""
    if choice == choice_of(base) or choice not in choices_for(base.data):
        return base
    if choice != EMBEDDING or base.data.featurizer.embedder is not None:
        return built_in(base.data, choice).used_like(base)
    if problem := why_no_embedder(embedder):
        reason = f"{problem} {TITLES.get(str(choice_of(base)), base.name)} stands in for it."
        return replace(base, why_chosen=Choice(reason))
    return built_in(base.data, choice, embedder=embedder).used_like(base)


def why_no_embedder(name: str | None) -> str | None:
    """Say why the embedder that saved work names is not at hand, if it is not."""
    if name == _USERS_EMBEDDER:
        return "This work was made with sentence embeddings from a folder or a function."
    if hub.on_disk(name or hub.DEFAULT):
        return None
    shown = (name or hub.DEFAULT).partition("@")[0]
    return f"This work was made with the encoder {shown}, which is not installed here."


def _checked(choice: object, data: Dataset) -> str:
    name = (
        choice.strip().lower().replace("_", "-").replace(" ", "-")
        if isinstance(choice, str)
        else ""
    )
    if str(choice).endswith((".joblib", ".pkl", ".pickle")):
        raise NbxError(f"model takes a name or a fitted model. Pass joblib.load({str(choice)!r}).")
    if name not in TITLES:
        raise not_found("built-in model", choice, [AUTO, *TITLES])
    if name in choices_for(data):
        return name
    if len(choices_for(data)) == 1:
        raise NbxError(f"Only naive-bayes can be trained without the rows in memory, not {name}.")
    if name == EMBEDDING:
        raise NbxError("embedding needs a column of text, and this data has none. Name it as text.")
    what = "a number" if data.predicts_number else "labels. For a number, give target"
    raise NbxError(f"{name} cannot predict {what}. Choose from: {', '.join(choices_for(data))}.")


def choice_of(model: Model) -> str | None:
    """Name a built-in model; None for a user's own."""
    if isinstance(model, Untrained):
        return model.choice
    if isinstance(model.trainer, Trained):
        return model.trainer.choice
    if isinstance(model, _Multinomial):
        return "multinomial"
    is_built_in = isinstance(model, CountingModel) and not model.data.featurizer.is_fixed
    return "naive-bayes" if is_built_in else None


def like(model: Model, data: Dataset) -> Model:
    """Train the same built-in model on other data."""
    if isinstance(model, CountingModel) and not isinstance(model.counts, Multinomial):
        return CountingModel.trained_on(data.with_presence(), model.counts.smoothing)
    data = replace(
        data, featurizer=replace(data.featurizer, embedder=model.data.featurizer.embedder)
    )
    return built_in(data, choice_of(model), getattr(getattr(model, "counts", None), "alpha", None))
