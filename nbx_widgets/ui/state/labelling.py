"""Labelling rows one at a time, while a model learns from them in the background.

A key only records its label and moves on. The model in the background is taken up with a key, and
never by itself, so the row on screen and the labels on its keys stay as they are until then.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.importance import reasons
from nbx_widgets.analysis.labelling import rows_to_label
from nbx_widgets.analysis.rows import nearest
from nbx_widgets.data.dataset import UNLABELLED
from nbx_widgets.data.edits.edit import Edit, with_labels_given
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.models.built_in.choices import AUTO, built_in, choice_of, choices_for
from nbx_widgets.models.built_in.recipes import EMBEDDING
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited, validation_of
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.state import edits, navigation
from nbx_widgets.ui.state.draft import are_mostly_text, has_predictions
from nbx_widgets.ui.state.state import Job, Message, PageState, State, remembered
from nbx_widgets.views.wording import feature_name
from nbx_widgets.work.decisions import overruling

NAME = "label"  # of its tab on Review, and of its search
_BATCH = 10  # rows are chosen so many at a time, and the model learns at least that often


_FEW = 4  # rows that are left, when more are chosen
_SIMILAR = 3


class Evidence(NamedTuple):
    """What speaks for the suggestion on a row."""

    favourite: Label | None = None
    words: Sequence[str] = ()  # and values
    similar: Sequence[int] = ()  # the positions of labelled rows


class _Learnt(NamedTuple):
    """What the background gives."""

    model: Model
    rows: list[int]  # to label next


@dataclass(frozen=True, eq=False)
class LabellingState(PageState):
    beside: Model | None = None  # the rest holds while this is the model on the other pages
    model: Model | None = None  # a later one, which makes the suggestions
    training: Future[_Learnt] | None = None
    edit_count: int = 0  # when the latest training began


def is_possible(state: State) -> bool:
    data = state.data
    can_learn = not (state.has_model and validation_of(state.model).obstacle)
    return can_learn and not (data.predicts_number or data.why_not_editable)


def is_offered(state: State) -> bool:
    data = state.data
    is_wanted = len(data.unlabelled_positions) > 0 or data.awaits_labels or state.view.queue == NAME
    return is_possible(state) and is_wanted


def is_chosen(state: State) -> bool:
    """Whether Review shows To label. It starts there if most rows have no label."""
    data, name = state.data, state.view.queue
    if not is_offered(state):
        return False
    if name is None:
        return data.awaits_labels or len(data.unlabelled_positions) > len(data)
    return name == NAME or (data.awaits_labels and name != "settle")


def is_open(state: State) -> bool:
    return state.view.page == "review" and is_chosen(state)


def open_tab(state: State) -> State:
    return navigation.open_page(state, "review").viewing(queue=NAME)


def going_on(state: State) -> State:
    """Open To label for a file that was downloaded from there, while most rows lack a label."""
    is_download = has_predictions(state.data.frame)
    return open_tab(state).amending(page="review") if is_download and is_chosen(state) else state


def send_rows(state: State, rows: Iterable[int]) -> State:
    """Open To label with the rows at these positions first."""
    first = tuple(rows)
    skipped = tuple(row for row in state.choices.skipped if row not in first)
    to_label = tuple(dict.fromkeys(first + state.choices.to_label))
    state = navigation.go_to(state, "review").viewing(queue=NAME)
    return state.amending(to_label=to_label, skipped=skipped)


def add_rows(state: State, cells: pd.DataFrame) -> State:
    """Add other rows to the data, without a label, and open To label with those first."""
    names = [name for name in state.data.featurizer.columns if name in cells]
    rows = cells[names].map(cell_text).to_dict("records")
    size = len(state.data.codes)
    state = edits.make(state, *(Edit("add", label="", cells=row) for row in rows))
    state = send_rows(state, range(size, len(state.data.codes)))
    return state.telling(f"Added {counted(len(rows), 'row')} to your data, to label.")


def would_gain_from_embedding(state: State) -> bool:
    """Whether these are texts that began without labels, and nobody has chosen a model for them."""
    base = state.choices.base
    is_open = choice_of(base) == AUTO and state.choices.chosen_model is None
    kinds = [column.kind for column in base.data.featurizer.columns.values()]
    return is_open and are_mostly_text(kinds) and EMBEDDING in choices_for(base.data)


def use_embedding(state: State) -> State:
    old = state.choices.base
    base = built_in(old.data, EMBEDDING).used_like(old)
    on_screen = upcoming(state)[:1]
    state = edits.showing(state, base, edited(base, state.work), state.work)
    state = state.amending(chosen_model=EMBEDDING, to_label=())
    return state.amending(to_label=(*on_screen, *upcoming(state)))


def keep_model(state: State) -> State:
    return state.choosing(chosen_model=AUTO)


def _current(state: State) -> LabellingState:
    progress = state.of(LabellingState)
    return progress if progress.beside is state.model else LabellingState()


def suggesting_model(state: State) -> Model:
    return _current(state).model or state.model


def evidence(model: Model, row: int) -> Evidence:
    """Explain a row briefly. The background does so ahead, for the rows that come next."""
    known = remembered(model, "evidence", dict[int, Evidence])
    if row not in known:
        try:
            known[row] = _evidence(Explanation.of_row(model, row, held_out=False))
        except NbxError:  # the row can be labelled all the same
            known[row] = Evidence()
    return known[row]


def _evidence(explanation: Explanation) -> Evidence:
    model, pair = explanation.model, explanation.ranking[None, :2]
    features = reasons(model, explanation.inputs, pair, only_for=True)[0].tolist()
    # That a row lacks some word would not help a person to judge it.
    words = [feature_name(explanation, at) for at in features if at in explanation.present]
    similar = nearest(model.data, explanation.query, explanation.position, _SIMILAR)[0]
    return Evidence(explanation.favourite, words, similar.tolist())


def upcoming(state: State) -> list[int]:
    """Return the positions of the next rows to label, beginning with the one on screen."""
    data, skipped = state.data, state.choices.skipped

    def choose() -> list[int]:
        rows: list[int] = rows_to_label(data, state.model, _BATCH, skipped=skipped).tolist()
        return rows

    return _still_open(state, state.choices.to_label) or remembered(data, skipped, choose)


def _still_open(state: State, rows: Iterable[int]) -> list[int]:
    codes, skipped = state.data.codes, set(state.choices.skipped)
    known = (row for row in dict.fromkeys(rows) if 0 <= row < len(codes) and row not in skipped)
    return [row for row in known if codes[row] == UNLABELLED]


def give(state: State, row: int, label: Label) -> State:
    """Label the row at a position, and move on."""
    if not _still_open(state, [row]):  # a second click that was already on its way
        return state
    row_id = state.data.id_of(row)
    edit = edits.signed(state, Edit("change", (row_id,), label))
    state = state.choosing(
        edits=(*state.work, edit),
        data=with_labels_given(state.data, [edit]),
        waiting=overruling(state.choices.waiting, [row_id]),
        is_model_due=True,
    )
    return _moved_on(state)


def give_typed(state: State, row: int, text: str) -> State:
    """Give a row the first label that the search offers, or else a new one."""
    found = edits.labels_offered(state, row, text, suggesting_model(state)) if text.strip() else []
    return give(state, row, found[0]) if found else give_new(state, row, text)


def give_new(state: State, row: int, text: str) -> State:
    return give(state, row, edits.label_typed(state, text))


def skip(state: State, row: int) -> State:
    if not _still_open(state, [row]):
        return state
    return _moved_on(state.choosing(skipped=(*state.choices.skipped, row)))


def unskip(state: State) -> State:
    return state.choosing(to_label=state.choices.skipped, skipped=())


def pinned(state: State) -> State:
    """Note the rows and the tab on screen, so that an action keeps them and Undo returns there."""
    if not is_open(state):
        return state
    return state.amending(to_label=tuple(upcoming(state))).viewing(queue=NAME)


def _moved_on(state: State) -> State:
    """Take up what the background has finished, and give it more to do if that is due."""
    progress, rows = _current(state), _still_open(state, state.choices.to_label)
    model, training, edit_count = progress.model, progress.training, progress.edit_count
    if training and training.done():
        if error := training.exception():  # which must not cost the key its label
            text = f"The model could not learn your latest labels. {for_screen(str(error))}"
            state = replace(state, message=Message(text))
        else:
            model, chosen = training.result()
            rows = _still_open(state, [*rows, *chosen])
        training = None
    # The first labels each change much.
    has_news = abs(len(state.work) - edit_count) > min(len(state.data) // _BATCH, _BATCH - 1)
    if training is None and (has_news or len(rows) <= _FEW):
        start, lacking = edits.nearest_model(state, state.work)
        skipped = state.choices.skipped
        training = state.pace.in_background(partial(_learn, start, lacking, rows, skipped))
        edit_count = len(state.work)
    state = navigation.reset_lists(state, NAME).amending(to_label=tuple(rows or _any_row(state)))
    return state.updating(
        LabellingState, beside=state.model, model=model, training=training, edit_count=edit_count
    )


def _learn(
    start: Model, lacking: tuple[Edit, ...], rows: list[int], skipped: Sequence[int]
) -> _Learnt:
    """Train a model, choose more rows if few are left, and explain those that come next."""
    model, chosen = edited(start, lacking), []
    if len(rows) <= _FEW:
        chosen = rows_to_label(model.data, model, _BATCH, skipped=[*skipped, *rows]).tolist()
    for row in () if model.data.awaits_labels else [*rows[:_BATCH], *chosen]:
        evidence(model, row)
    return _Learnt(model, chosen)


def _any_row(state: State) -> list[int]:
    """Take a random row, for a user who is quicker than the model."""
    rows = state.data.unlabelled_positions
    rows = rows[~np.isin(rows, state.choices.skipped)]
    return [int(np.random.default_rng(len(rows)).choice(rows))] if len(rows) else []


def _steps_to_catch_up(state: State) -> int:
    return int(state.is_behind and (state.choices.is_model_due or not state.has_model))


def _catch_up(state: State) -> State:
    if training := state.of(LabellingState).training:
        wait([training])  # two fits at once would mix up their limits on threads
    return state.within_step(edits.retrain)


CATCHING_UP = Job("Learning your labels", _steps_to_catch_up, _catch_up)
