"""A measured figure beside its target, as a row of a Markdown table."""

from typing import NamedTuple

from benchmarks.timing import Times

HEADING = "| Work | nbx_widgets | Beside | Result | Target | Met |\n|---|--:|---|--:|--:|---|"


class Figure(NamedTuple):
    work: str
    own: str
    beside: str = ""
    result: str = ""
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.is_met]
        return f"| {' | '.join([*self[:-1], verdict])} |"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def megabytes(size: float) -> str:
    return f"{round(size / 1e6):,} MB"


def faster(work: str, peer: str, times: Times, target: float | None = None) -> Figure:
    ratio = times.peer / times.own
    result = f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}× faster"
    if ratio < 1:
        result = f"{1 / ratio:.2f}× as long"
    measured = work, duration(times.own), f"{peer}: {duration(times.peer)}", result
    return Figure(*measured, f"≥ {target}×", ratio >= target) if target else Figure(*measured)


def within(work: str, peer: str, times: Times, target: float) -> Figure:
    ratio, beside = times.own / times.peer, f"{peer}: {duration(times.peer)}"
    result = f"{ratio:.2f}× as long"
    return Figure(work, duration(times.own), beside, result, f"≤ {target}×", ratio <= target)
