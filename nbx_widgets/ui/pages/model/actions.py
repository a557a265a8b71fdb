"""The Model page's state, and its actions: which rows are scored, and which values are tried."""

import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.analysis.comparison import Comparison, compared, is_quick
from nbx_widgets.analysis.confidence import track_record
from nbx_widgets.analysis.expected import curve_step, curve_steps_left
from nbx_widgets.analysis.importance import affordable, effects, importance, top_slots
from nbx_widgets.analysis.performance import (
    is_mostly_unlabelled,
    is_rare,
    number_performance,
    rarer_label,
    suggested_threshold,
)
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.choices import built_in, choice_of, choices_for
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import FOLDS, edited, validation_of
from nbx_widgets.public.estimator import Estimator, pipeline_file
from nbx_widgets.ui.state import edits, lists, navigation
from nbx_widgets.ui.state.state import Job, Lookup, PageState, RowList, Source, State, remembered
from nbx_widgets.views.plots import evenly

_LEVEL = 0.01  # of an error; a model that gains less on the trivial answer hardly beats it
# The scores

_FIRST_CUT_OFF = 0.7


class RunningComparison(NamedTuple):
    """A comparison of the built-in models, and the data that it is on. They all share the frame."""

    frame: pd.DataFrame
    edits: tuple[Edit, ...]
    threshold: float | None
    names: Sequence[str]
    comparison: Comparison


@dataclass(frozen=True, eq=False)
class ModelState(PageState):
    source: Source | None = None  # the rows that the cards are about
    confusions: Literal["list", "matrix"] = "list"
    trust_tab: str = "cut-off"
    tried_cut_off: float | None = None
    tried_threshold: float | None = None
    reliance_label: Label | None = None
    effect_of: str | None = None  # a feature
    is_effect_closed: bool = False
    slices_shown: int = 0  # goes up when a click has filled in the filter
    shows_comparison: bool = False
    comparison: RunningComparison | None = None


def choose_source(state: State, source: Source) -> State:
    return state.updating(ModelState, source=source)


def choose_confusions(state: State, form: str) -> State:
    return state.updating(ModelState, confusions=form)


def choose_trust_tab(state: State, tab: str) -> State:
    return state.updating(ModelState, trust_tab=tab)


def choose_reliance_label(state: State, label: Label | None) -> State:
    return state.updating(ModelState, reliance_label=label)


def show_effect(state: State, feature: str | None) -> State:
    """Open the card on what a feature does; None closes it."""
    return state.updating(ModelState, effect_of=feature, is_effect_closed=feature is None)


class Scope(NamedTuple):
    """The rows that are scored: their source, the filter on them, and their predictions."""

    source: Source
    where: str
    record: Predictions

    @property
    def answered(self) -> Ints:
        """The number of times that each label was predicted."""
        return np.bincount(self.record.predicted, minlength=len(self.record.labels))

    def rows(self, title: str, **choices: Any) -> RowList:
        return RowList(title, self.source, where=self.where, **choices)


def _sources(state: State) -> list[Source]:
    """List the rows to score. Training rows would flatter a model that cannot be retrained."""
    model, sources = state.model, list[Source]()
    if lists.has_training_record(model) and (has_no_copy(state) or validation_of(model).can_score):
        sources.append("training")
    return [*sources, "test"] if lists.has_test(state) else sources


def has_no_copy(state: State) -> bool:
    """Whether no copy stands in, so that these rows may not be those that it was fitted on."""
    return validation_of(state.choices.base).failure is not None


def slice_problem(state: State) -> str | None:
    text = state.search("slice")
    if not text.strip():
        return None
    tables = [lists.record_of(state, source).table for source in _sources(state)]
    tables += [state.model.data] if state.model.data.has_rows else []  # its folds may be to come
    return next(filter(None, (lists.problem_with(table, text) for table in tables)), None)


def where(state: State) -> str:
    return "" if slice_problem(state) else state.search("slice")


def see_slice(state: State, where: str) -> State:
    state = navigation.search(choose_source(state, "training"), "slice", where)
    return state.updating(ModelState, slices_shown=state.of(ModelState).slices_shown + 1)


def scopes(state: State) -> list[Scope]:
    text = where(state)
    return [
        Scope(source, text, lists.sliced(lists.record_of(state, source), text))
        for source in _sources(state)
    ]


def scope(state: State) -> Scope | None:
    """Return the rows that the cards show, preferring those that the model has not seen."""
    found = {each.source: each for each in scopes(state)}
    default: Source = "test" if validation_of(state.model).obstacle else "training"
    return found.get(state.of(ModelState).source or default, next(iter(found.values()), None))


def rows_in_brief(state: State, scope: Scope) -> str:
    """Say which rows the cards are about, where there is a choice."""
    return f"on the {scope.source} rows" if len(_sources(state)) > 1 else ""


class TrivialAnswer(NamedTuple):
    """The score of always giving the commonest label, or the average."""

    label: Label | None
    score: float  # the number of rows that it gets right, or its average error
    is_unbeaten: bool
    is_level: bool  # the model's score is next to the same


def trivial_answer(state: State, scope: Scope) -> TrivialAnswer:
    """Score the training rows' trivial answer; but in a slice, the slice's own."""
    record, model, is_slice = scope.record, state.model, bool(scope.where.strip())
    if not model.labels:
        score = number_performance(model, record)
        spread = float(np.abs(record.given - record.given.mean()).mean())
        error = spread if is_slice else score.baseline
        is_level = math.isclose(error, score.error, rel_tol=_LEVEL)
        return TrivialAnswer(None, error, error <= score.error, is_level)
    sizes, (right, total) = model.data.sizes, record.score
    counts = np.bincount(record.given.astype(np.intp), minlength=len(record.labels))
    code = int(np.argmax(sizes if sizes.any() and not is_slice else counts))
    gets = int(counts[code])
    is_level = right < total and round(100 * gets / total) == round(100 * right / total)
    return TrivialAnswer(record.labels[code], gets, gets >= right, is_level)


def _curve_steps_left(state: State) -> int:
    is_shown = state.view.page == "model" and not (state.view.drawer or state.view.listed)
    return curve_steps_left(state.model) if is_shown and is_mostly_unlabelled(state.model) else 0


def _curve_step(state: State) -> State:
    curve_step(state.model, state.choices.learnt)
    return state


TRACING = Job("Scoring earlier labels", _curve_steps_left, _curve_step)


# The cut-off and the threshold


def tried_cut_off(state: State) -> float:
    return state.of(ModelState).tried_cut_off or state.cut_off or _FIRST_CUT_OFF


def tried_threshold(state: State) -> float:
    return state.of(ModelState).tried_threshold or state.model.threshold or suggestion(state) or 0.5


def try_cut_off(state: State, percent: str) -> State:
    return state.updating(ModelState, tried_cut_off=_from_slider(percent))


def try_threshold(state: State, percent: str) -> State:
    return state.updating(ModelState, tried_threshold=_from_slider(percent))


def _from_slider(percent: str) -> float:
    return min(max(int(percent), 1), 99) / 100


def set_cut_off(state: State, cut_off: float | None) -> State:
    return state.choosing(cut_off=cut_off or None)


def suggestion(state: State) -> float | None:
    """Suggest a threshold where one of two labels is rare, by held-out rows if there are any."""
    if not state.model.capabilities.takes_threshold or validation_of(state.model).steps_left:
        return None
    record = track_record(state.model)
    if not len(record) or not is_rare(record, rarer_label(record)):
        return None
    return remembered(state.model, "suggestion", lambda: suggested_threshold(record))


def try_suggestion(state: State) -> State:
    state = state.updating(ModelState, trust_tab="threshold", tried_threshold=suggestion(state))
    return state.viewing(reveals=state.view.reveals + 1)


# What the model relies on


def _sliced_rows(state: State) -> Ints:
    data = state.model.data
    return filtered(data, data.typical_positions, where(state), whole_words=True)


def reliance_choices(state: State) -> list[Label | None]:
    """List the labels to rely for. None stands for all together, which takes rows."""
    model = state.model
    by_label = model.capabilities.is_additive and (model.data.has_rows or not model.features.values)
    by_rows = len(model.data.typical_positions) and not model.capabilities.has_costly_parts
    return [
        *([None] if by_rows else []),
        *(model.labels if by_label else ()),
    ]


def reliance_label(state: State) -> Label | None:
    choices, picked = reliance_choices(state), state.of(ModelState).reliance_label
    return picked if picked in choices else next(iter(choices), None)


def relied_on(state: State, count: int) -> list[tuple[Lookup, float]]:
    model, label, features = state.model, reliance_label(state), state.model.features
    if label is not None:
        top = remembered(model, ("top", label, count), lambda: top_slots(model, label, count))
        slots = top.slots.tolist()
        lookups = (
            Lookup(features.names[features.of_slot[at]], features.value_of(at)) for at in slots
        )
        return list(zip(lookups, top.gains.tolist(), strict=True))
    text = "" if model.data.edit_obstacle else where(state).strip()
    rows = _sliced_rows(state) if text else None
    if rows is not None and not len(rows):
        return []
    sizes = remembered(model, ("importance", text), lambda: importance(model, rows))
    return [(Lookup(str(name)), float(size)) for name, size in sizes[sizes > 0].head(count).items()]


def sample_note(state: State) -> str:
    """End the sentence on what the model relies on, if that is an estimate."""
    model = state.model
    count = len(model.data.typical_positions)
    count = len(_sliced_rows(state)) if count > model.capabilities.affordable_rows else count
    if count > model.capabilities.affordable_rows:
        return f": an estimate, from {model.capabilities.affordable_rows:,} of the {count:,} rows"
    return "" if model.capabilities.is_exact else ": an estimate"


def effect_label(state: State) -> Label | None:
    """Return the chosen label; or else of two labels the second, and of more the commonest."""
    labels, picked = state.model.labels, reliance_label(state)
    if picked is not None or not labels:
        return picked
    return labels[1 if len(labels) == 2 else int(state.model.data.sizes.argmax())]


def effects_of(state: State, feature: int) -> tuple[Ints, Floats, int]:
    """Return some rows, the feature's part in each, and how many rows there are in all."""
    model, label, every = state.model, effect_label(state), _sliced_rows(state)
    rows, code = affordable(model, evenly(every)), model.labels.index(label) if model.labels else 0
    question = "effects", feature, code, where(state)
    found = (
        remembered(model, question, lambda: effects(model, feature, rows, code))
        if len(rows)
        else np.empty(0)
    )
    return rows, found, len(every)


def mean_by_value(
    state: State, feature: int, rows: Ints, parts: Floats
) -> list[tuple[Lookup, int, float]]:
    """List each category or range with its count and its mean part, the commonest first."""
    data, features = state.model.data, state.model.features
    first, values = features.first_slots[feature], features.values[feature]
    holds = data.matrix[rows][:, first : first + len(values)].T
    counts, sums = holds @ np.ones(len(rows)), holds @ parts
    return [
        (Lookup(features.names[feature], values[at]), int(counts[at]), sums[at] / counts[at])
        for at in np.argsort(-counts, kind="stable")
        if counts[at]
    ]


# The built-in models


def model_choices(state: State) -> tuple[str, ...]:
    """Name the built-in models to switch between, or none where there is no choice."""
    base = state.choices.base
    names = choices_for(base.data) if choice_of(base) else ()
    return names if len(names) > 1 else ()


def show_comparison(state: State) -> State:
    return state.updating(ModelState, shows_comparison=True)


def toggle_comparison(state: State) -> State:
    return state.updating(ModelState, shows_comparison=not state.of(ModelState).shows_comparison)


def current_comparison(state: State) -> Comparison | None:
    """Return the comparison of models, unless the data or the threshold has changed since."""
    running = state.of(ModelState).comparison
    if running is None or running.frame is not state.choices.base.data.frame or state.is_behind:
        return None
    is_current = (
        running.edits == state.choices.learnt and running.threshold == state.model.threshold
    )
    # A download may have brought another model since.
    return running.comparison if is_current and running.names == compared(state.data) else None


def _comparison_steps_left(state: State) -> int:
    """Compare only while the page is open: when asked to, or where it is quick."""
    names = model_choices(state)
    if state.view.page != "model" or state.view.drawer or state.is_behind or not names:
        return 0
    if not (state.of(ModelState).shows_comparison or is_quick(state.model)):
        return 0
    return (
        comparison.left
        if (comparison := current_comparison(state))
        else (FOLDS + 1) * len(compared(state.model.data)) - 1
    )


def _comparison_step(state: State) -> State:
    base, learnt = state.choices.base, state.choices.learnt
    if (comparison := current_comparison(state)) is None:
        comparison = Comparison(base, state.model, learnt)
        rules = state.model.threshold, compared(state.data)
        running = RunningComparison(base.data.frame, learnt, *rules, comparison)
        state = state.updating(ModelState, comparison=running)
    if comparison.left:
        comparison.step()
    return state


COMPARING = Job("Comparing models", _comparison_steps_left, _comparison_step)


def switch_model(state: State, name: str) -> State:
    """Use another built-in model. The edits, the row and the test set stay."""
    old, comparison = state.choices.base, current_comparison(state)
    if name == choice_of(old):
        return state
    candidate = comparison.candidates.get(name) if comparison else None
    base = (candidate.base if candidate else built_in(old.data, name)).used_like(old)
    if candidate and state.choices.learnt:
        model = candidate.model.used_like(base)
    else:
        model = edited(base, state.work)
    return edits.showing(state, base, model, state.work).amending(chosen_model=name)


def save_model(state: State) -> State:
    state = edits.retrain(state)  # so that the screen shows the model that is taken away
    estimator = Estimator.of(state.model)
    try:
        return state.offering("model.pkl", pickle.dumps(estimator))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise NbxError(f"This model holds code that cannot be saved to a file: {error}") from None


def save_pipeline(state: State) -> State:
    state = edits.retrain(state)
    return state.offering("pipeline.joblib", pipeline_file(state.model))
