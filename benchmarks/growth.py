"""From M to L: the time and memory of opening a dashboard on a table of text that is in memory."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.corpora import corpus
from benchmarks.figures import Figure, duration, megabytes
from benchmarks.timing import seconds

_ROUNDS = 3
_MOST_MEMORY = 2e9


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, size) for size in "ML"]
        for path in paths:
            corpus(path.name).table().to_pickle(path)
        rounds = [[memory.in_new_process(_open, path) for path in paths] for _ in range(_ROUNDS)]
    (time_m, memory_m, _), (time_l, memory_l, table) = (
        map(median, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
    )
    data = corpus("L").tokens.size / corpus("M").tokens.size
    for work, shown, small, large in (
        ("From a table of text to an open dashboard, L", duration, time_m, time_l),
        ("Its peak memory above the table, L", megabytes, memory_m, memory_l),
    ):
        growth = large / small
        beside, result = f"at M: {shown(small)}", f"{growth:.1f}× as much"
        yield Figure(work, shown(large), beside, result, f"≤ {data:g}×", growth <= data)
    above, is_met = megabytes(memory_l), memory_l <= _MOST_MEMORY
    beside = f"the table: {megabytes(table)}"
    yield Figure("The same", above, beside, above, f"≤ {megabytes(_MOST_MEMORY)}", is_met)


def _open(path: Path) -> tuple[float, int, int]:
    """Seconds, peak memory above the table, and the table's own size."""
    nbx.dashboard()  # so that imports count for neither size
    with path.open("rb") as file:
        table = pickle.load(file)
    before = memory.resident()
    time = seconds(lambda: nbx.dashboard(table, label="label", text="text", model="naive-bayes"))
    return time, memory.peak() - before, int(table.memory_usage(deep=True).sum())
