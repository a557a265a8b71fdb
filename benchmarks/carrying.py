"""Saved work meets next week's file, and a click late in a long review."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import nbx_widgets as nbx
from benchmarks.corpora import corpus
from benchmarks.figures import Figure, within
from benchmarks.timing import in_turns, race, seconds
from nbx_widgets.work.record import File, read_work
from nbx_widgets.work.restoring import fit_work
from tests.ui.screen import Screen

DECISIONS, FEW = 3_000, 10
_COLUMNS = {"label": "label", "text": "text"}


def run() -> Iterator[Figure]:
    table = corpus("M").table().rename("r{}".format).rename_axis("id").reset_index()
    new = table[:500].assign(id=table.id + "b", text=table.text + " b")
    later = pd.concat([table[40:], new], ignore_index=True)
    later.loc[100:129, "text"] += " changed"
    with TemporaryDirectory() as folder:
        for ids, how in [({"id": "id"}, "with ids"), ({}, "without ids")]:
            columns, path = [*ids, *_COLUMNS], Path(folder, "later.csv")
            later[columns].sample(frac=1, random_state=0).to_csv(path, index=False)
            work = File(*_after(table[columns], DECISIONS, ids).export("Work in progress"))
            times = in_turns(
                lambda _, own=(path, ids, work): _carrying(*own),
                lambda _, own=(path, ids): seconds(_load, *own),
                rounds=3,
            )
            what = f"Carry {DECISIONS:,} decisions to a changed file of 100,000 rows, {how}"
            yield within(what, "reading it", times, 1)
    late, early = (_after(table, edits, {"id": "id"}) for edits in (DECISIONS, FEW))
    for page, click in [("Explain", "Next row"), ("Review", "Keep"), ("Review", "Accept")]:
        late.go(page), early.go(page)
        times = race(
            lambda _, click=click: late.press(click),
            lambda _, click=click: early.press(click),
            rounds=15,
        )
        yield within(f"{click} after {DECISIONS:,} edits, M", f"after {FEW}", times, 1.25)


def _load(source: Path | pd.DataFrame, ids: dict[str, str]):
    return nbx.load(source, **_COLUMNS, **ids)


def _carrying(path: Path, ids: dict[str, str], work: File) -> float:
    data = _load(path, ids)  # anew, as its rows' hashes are remembered
    return seconds(lambda: fit_work(read_work(work), data, work.name))


def _after(table: pd.DataFrame, edits: int, ids: dict[str, str]) -> Screen:
    """A screen on which one row is relabelled and saved, and that edit is copied to other rows."""

    def opened() -> Screen:
        return Screen(nbx.dashboard(_load(table, ids), model="naive-bayes")).wait()

    screen = opened().go("Review")
    screen.press("Accept")
    name, content = screen.export("Work in progress")
    work, rows = json.loads(content), screen.dashboard.data.to_frame().index.tolist()
    (edit,) = work["edits"]
    work["edits"] = [
        edit | {"rows": [rows[at]], "positions": [at], "old_label": table.label[at]}
        for at in table.index[table.label != edit["label"]][::30][:edits]
    ]
    screen = opened().open_work(name, json.dumps(work).encode())
    assert f"{edits:,} decisions" in screen.message, screen.message
    return screen
