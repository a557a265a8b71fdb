"""Whether memory stays put in a long session: many clicks, other data, and many edits at L."""

import gc
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import ipywidgets

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.corpora import corpus
from benchmarks.figures import Figure, duration, megabytes
from benchmarks.timing import seconds
from tests.ui.screen import Screen
from tests.ui.using import DEMOS, click_around, open_demo

CLICKS, CHANGES, EDITS = 1_000, 20, 60
_FLAT = 1.1
_MOST_MEMORY = 2e9


def run() -> Iterator[Figure]:
    (widgets_before, before), (widgets, after) = memory.in_new_process(_session)
    work = f"after {CLICKS:,} clicks and {CHANGES} changes of data"
    growth, is_flat = f"{after / before:.2f}× as much", after <= _FLAT * before
    beside = f"before: {megabytes(before)}"
    yield Figure(f"Memory {work}", megabytes(after), beside, growth, f"≤ {_FLAT}×", is_flat)
    more, beside = widgets - widgets_before, f"before: {widgets_before}"
    yield Figure(f"Live widgets {work}", str(widgets), beside, f"{more} more", "0", more <= 0)

    opened, edited, time = memory.in_new_process(_edits)
    work, beside = f"Memory above the table after {EDITS} edits, L", f"before: {megabytes(opened)}"
    target, is_met = f"≤ {megabytes(_MOST_MEMORY)}", edited <= _MOST_MEMORY
    yield Figure(work, megabytes(edited), beside, megabytes(edited), target, is_met)
    yield Figure("One such edit and Retrain, which holds every row out again, L", duration(time))


def _in_use() -> int:
    gc.collect()
    return memory.resident()


def _session() -> list[tuple[int, int]]:
    """Live widgets and memory, once every demo has been used, and after the long session."""
    screen, readings = Screen(nbx.dashboard()), []
    for changes in (len(DEMOS), CHANGES):
        for seed, demo in enumerate(islice(cycle(DEMOS), changes)):
            open_demo(screen, demo)
            click_around(screen, CLICKS // CHANGES, seed)
        in_use = _in_use()
        widgets = sum(isinstance(thing, ipywidgets.Widget) for thing in gc.get_objects())
        readings.append((widgets, in_use))
    return readings


def _edits() -> tuple[int, int, float]:
    """Memory above the table before the edits, its most after one, and the median edit's time."""
    nbx.dashboard()  # so that imports do not count
    table = corpus("L").table()
    raw = _in_use()
    screen = Screen(nbx.dashboard(table, label="label", text="text", model="naive-bayes"))
    screen.go("Review")
    opened, most, times = _in_use(), 0, []
    for number in range(EDITS):
        edit = partial(screen.press, "Accept" if number % 2 else "Remove")
        if number % 10 == 9:  # a new text copies the matrix and the column
            screen.press("Other")
            screen.press("Edit the row")
            edit = partial(screen.submit, cell_text="w00001 w00002")
        times.append(seconds(edit) + seconds(partial(screen.press, "Retrain")))
        assert not screen.failure, screen.failure
        most = max(most, _in_use())
    return opened - raw, most - raw, sorted(times)[EDITS // 2]
