"""Work that saved itself: what is worth offering, and going on from it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import uploads, view
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.saving.store import Store, key_of
from nbx_widgets.ui.state.state import Earlier, File, State
from nbx_widgets.ui.state.work import decisions_in, open_work, reading
from nbx_widgets.ui.state.work.identity import difference, identity_of

DECLINED = "earlier work declined"


def data_key(data: Dataset) -> str:
    """Rough, as the digest of every cell is only worth its time once there is work to check."""
    return key_of(json.dumps([len(data), data.label_column], default=str).encode())


def upload_key(draft: Draft) -> str:
    return remembered(draft, "key", lambda: key_of(draft.content))


def source_of(state: State) -> dict[str, Any] | None:
    """How to open this data again, where the screen can do so by itself."""
    if draft := state.view.source:
        fields = {name: getattr(draft, name) for name in ("name", "options", "label", "separator")}
        fields["is_number"] = draft.predicts_number
        return {"upload": upload_key(draft), "kinds": draft.kinds, **fields}
    demo = uploads.demo_on_screen(state)
    return {"demo": demo} if demo else None


def found_for(state: State, store: Store, start: str | None) -> Iterator[Earlier]:
    """Work on this data or this upload; and, given `start`, on what was opened in its place."""
    data, draft = state.choices.base.data, state.view.source
    leading_elsewhere = [key for key in (start, draft and upload_key(draft)) if key]
    for path in store.having(data_key(data), *leading_elsewhere):
        with suppress(OSError, NbxError), reading(File(path.name, path.read_bytes())) as work:
            is_here = _is_on_screen(state, work)
            if is_here or (work["source"] and any(key in path.name for key in leading_elsewhere)):
                name, label = str(work["data"]["name"]), str(work["data"]["label_column"])
                size, time = len(work["edits"]), path.stat().st_mtime
                yield Earlier(path, name, label, size, time, decisions_in(work))


def _is_on_screen(state: State, work: Mapping[str, Any]) -> bool:
    data = state.choices.base.data
    is_alike = len(data) == work["data"]["training_rows"]
    return is_alike and difference(work["data"], identity_of(data)) is None


def worth_offering(found: list[Earlier], on_screen: Mapping[str, Any]) -> tuple[Earlier, ...]:
    """Those with decisions first. Leaves out what another, or the screen, already holds."""
    newer, offered = [on_screen], []
    decided = [own.decisions for own in found if own.size]
    for earlier in found:
        others = newer if earlier.size else newer + decided
        if not any(_is_within(earlier.decisions, other) for other in others):
            offered.append(earlier)
        newer.append(earlier.decisions)
    return tuple(sorted(offered, key=lambda own: not own.size))


def _is_within(own: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return own["edits"] == other["edits"][: len(own["edits"])] and all(
        value in (None, other[name]) for name, value in own.items() if name != "edits"
    )


def clear_needless(store: Store) -> None:
    """Of what is beyond the limits, delete only work with no decision that a newer piece lacks."""

    @cache
    def decisions(path: Path) -> dict[str, Any] | None:
        with suppress(OSError, NbxError), reading(File(path.name, path.read_bytes())) as work:
            return decisions_in(work)
        return None

    for path, newer in store.beyond_limits():
        if own := decisions(path):
            blank: dict[str, Any] = dict.fromkeys(own) | {"data": own["data"], "edits": []}
            if any(other and _is_within(own, other) for other in (blank, *map(decisions, newer))):
                store.delete(path)


def _offered(state: State, name: str) -> Earlier | None:
    """None for a second click that was already on its way."""
    return next((own for own in state.saving.earlier if own.path.name == name), None)


def resume(state: State, name: str) -> State:
    if (earlier := _offered(state, name)) is None:
        return state
    try:
        file = File(f"your work on {earlier.name}", earlier.path.read_bytes())
        with reading(file) as work:
            if not _is_on_screen(state, work):
                state = _on_its_data(state, work["source"], Store(earlier.path.parent))
    except OSError as error:
        raise NbxError(f"That work cannot be read any more: {error.strerror}.") from None
    return decline(replace(open_work(state, file), past=()))  # one Undo would take back all of it


def _on_its_data(state: State, source: Mapping[str, Any], store: Store) -> State:
    if "demo" in source:
        return uploads.open_demo(state, source["demo"])
    state.check_saved()
    content = store.upload_path(source["upload"]).read_bytes()
    draft = Draft(source["name"], content, label=source["label"], separator=source["separator"])
    draft = draft.read_with(**source["options"])
    return uploads.opened(
        replace(
            draft,
            label=source["label"],
            chosen=source["kinds"],
            is_number=source.get("is_number", False),
        )
    )


def decline(state: State) -> State:
    return view.switched(state, DECLINED, True)


def delete(state: State, name: str) -> State:
    if (earlier := _offered(state, name)) is None:
        return state
    # Older files that it holds whole would otherwise be offered in its place.
    for other in state.saving.found:
        if other.time <= earlier.time and _is_within(other.decisions, earlier.decisions):
            Store(other.path.parent).delete(other.path)
    return view.pick(state, "deleting", None).telling(f"Deleted that work on {earlier.name}.")
