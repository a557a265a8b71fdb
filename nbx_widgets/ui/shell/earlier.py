"""Earlier work: going on from it whatever data is open, downloading it, and deleting it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import RowId
from nbx_widgets.demos import demo_named
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.choices import built_in
from nbx_widgets.models.model import Model
from nbx_widgets.ui.shell import saving
from nbx_widgets.ui.state import explaining, labelling
from nbx_widgets.ui.state.draft import Draft, loaded
from nbx_widgets.ui.state.state import State, remembered
from nbx_widgets.work.autosave import delete_earlier
from nbx_widgets.work.identity import Identity, OtherDataError
from nbx_widgets.work.record import DemoSource, File, FileSource, Work, read_work, reporting_damage
from nbx_widgets.work.restoring import fits
from nbx_widgets.work.storage import Earlier, Store


def on_model(state: State, model: Model, first_row: RowId | None = None) -> State:
    """Start afresh on other data, under the same name."""
    return explaining.opening(model, first_row, state.pace).viewing(author=state.view.author)


def opened(state: State, draft: Draft) -> State:
    model = built_in(loaded(draft), draft.model)
    fresh = on_model(state, model).amending(chosen_model=draft.model)
    return labelling.going_on(fresh.viewing(source=draft))


def with_columns(draft: Draft, saved: Identity, is_number: bool) -> Draft:
    """Give a draft the label and the columns of some work, if its file has them all."""
    columns = [] if draft.table is None else list(draft.table.frame.columns)
    label = [saved.label_column] if saved.training_rows else []  # or else it may have been added
    if not {*label, *saved.columns} <= set(columns):
        return draft
    chosen = {name: saved.columns.get(name, "identifier") for name in columns}
    chosen |= {saved.id_column: "id"} if saved.id_column in columns else {}
    chosen.pop(saved.label_column, None)
    separator = saved.separator or draft.separator
    return replace(
        draft, label=saved.label_column, chosen=chosen, is_number=is_number, separator=separator
    )


def can_go_back(state: State) -> bool:
    """Whether other data has taken the place of what the dashboard began with."""
    first = state.saving.first
    return first is not None and first.data.frame is not state.choices.base.data.frame


def go_back(state: State) -> State:
    if state.saving.first is None:
        return state
    state.check_saved()
    return on_model(state, state.saving.first)


def is_for_this_data(state: State, earlier: Earlier) -> bool:
    data = state.choices.base.data
    return remembered(data, (earlier.path, earlier.time), lambda: _fits(earlier.work, data))


def _fits(work: Work, data: Dataset) -> bool:
    with suppress(TypeError, AttributeError, ValueError, LookupError):  # it is damaged
        return fits(work, data)
    return False


def can_open(state: State, earlier: Earlier) -> bool:
    """Whether its data is at hand: open now, or where the screen can open it."""
    first = state.saving.first
    if earlier.work.source or is_for_this_data(state, earlier):
        return True
    return first is not None and _fits(earlier.work, first.data)


def _offered(state: State, name: str) -> Earlier | None:
    """Find earlier work by its file's name. A second click may come after it has gone."""
    return next((earlier for earlier in state.saving.earlier if earlier.path.name == name), None)


def _file_of(earlier: Earlier) -> File:
    try:
        return File(f"your work on {earlier.work.data.name}", earlier.path.read_bytes())
    except OSError as error:
        raise NbxError(f"That work cannot be read any more: {error.strerror}.") from None


def resume(state: State, name: str) -> State:
    """Open earlier work: on this data if it is for a version of it, and otherwise on its own."""
    if (earlier := _offered(state, name)) is None:
        return state
    file = _file_of(earlier)
    if not is_for_this_data(state, earlier):
        state.check_saved()
        with reporting_damage(file):
            state = _on_its_data(state, earlier)
    has_work = bool(state.work or state.choices.waiting)
    state = saving.load_work(state, file).viewing(author=state.view.author or earlier.work.author)
    # Alone it has no past, as one Undo would take back all of the work.
    return decline(state if has_work else replace(state, past=()))


def open_work_file(state: State, file: File) -> State:
    """Open uploaded work. That of an earlier release may need the stored copy of its data."""
    try:
        return saving.load_work(state, file)
    except OtherDataError:
        work = read_work(file)
        for earlier in state.saving.found if work.rows is None else ():
            if earlier.work.source and earlier.work.data.sha256 == work.data.sha256:
                original = saving.load_work(_on_its_data(state, earlier), file)
                return saving.load_work(state, saving.work_file(original)._replace(name=file.name))
        raise


def can_carry(state: State, earlier: Earlier) -> bool:
    """Whether it is an earlier release's work, whose stored data has the columns of this data."""
    saved, columns = earlier.work.data, set(state.data.frame.columns)
    is_old = earlier.work.rows is None and earlier.work.source is not None
    has_columns = {saved.label_column, *saved.columns} <= columns
    return is_old and has_columns and not is_for_this_data(state, earlier)


def carry(state: State, name: str) -> State:
    earlier = _offered(state, name)
    return state if earlier is None else decline(open_work_file(state, _file_of(earlier)))


def _on_its_data(state: State, earlier: Earlier) -> State:
    work, source = earlier.work, earlier.work.source
    if state.saving.first is not None and _fits(work, state.saving.first.data):
        return on_model(state, state.saving.first)
    if source is None:
        raise NbxError(f"Open {work.data.name} first. Only its program can do that.")
    if isinstance(source, DemoSource):
        return on_model(state, *demo_named(source.demo).open())
    if isinstance(source, FileSource):
        content = _content(Path(source.path), f"{source.path} cannot be read any more")
        draft = Draft(work.data.name, content).read_with(**(work.data.options or {}))
        return opened(state, with_columns(draft, work.data, source.is_number))
    copy = Store(earlier.path.parent).upload_path(source.upload)
    content = _content(copy, f"No copy of {source.name} could be kept")
    draft = Draft(source.name, content, label=source.label, separator=source.separator)
    draft = draft.read_with(**source.options)
    if draft.table is not None and not set(source.kinds) <= set(draft.table.frame):
        draft = draft.read_with(
            encoding="cp1252"
        )  # which an earlier release took any code page for
    draft = replace(draft, label=source.label, chosen=source.kinds, is_number=source.is_number)
    return opened(state, draft)


def _content(path: Path, problem: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        raise NbxError(
            f"{problem}. Upload it again with “Open your own file”, and this work is offered."
        ) from None


def download(state: State, name: str) -> State:
    if (earlier := _offered(state, name)) is None:
        return state
    return state.offering("work.json", _file_of(earlier).content, earlier.work.data.name)


def decline(state: State) -> State:
    return state.viewing(has_declined_earlier=True)


def ask_to_delete(state: State, name: str | None) -> State:
    return state.viewing(deleting=name)


def delete(state: State, name: str) -> State:
    state = state.viewing(deleting=None)
    for path in state.saving.damaged:
        if path.name == name:
            Store(path.parent).delete(path)
            return state.telling("Deleted the damaged file.")
    if (earlier := _offered(state, name)) is None:
        return state
    delete_earlier(earlier, state.saving.found)
    return state.telling(f"Deleted that work on {earlier.work.data.name}.")
