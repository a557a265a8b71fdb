"""Opening the demo in a browser, and what each viewer costs the server."""

from collections.abc import Iterator
from contextlib import ExitStack

from benchmarks.browsing import Site, site
from benchmarks.figures import Figure, megabytes, within
from benchmarks.timing import in_turns

TABS = 10


def run() -> Iterator[Figure]:
    with site() as pages:
        times = in_turns(
            lambda _: _first_paint(pages, "demo"), lambda _: _first_paint(pages, "bare"), 7
        )
        yield within("First paint of the demo", "a page with one bare figure", times, 1.3)
        yield from _viewers(pages)


def _first_paint(pages: Site, name: str) -> float:
    with pages.tab(name) as page:
        milliseconds = page.evaluate("firstPaint")
    pages.kernels_left()  # one that is still shutting down would slow the next
    return milliseconds / 1000


def _memory(pages: Site) -> int:
    """Of the server and its kernels. A page that several of them share counts once."""
    processes = [pages.server, *pages.server.children()]
    return sum(process.memory_full_info().pss for process in processes)


def _viewers(pages: Site) -> Iterator[Figure]:
    idle = _memory(pages)
    with ExitStack() as tabs:
        for _ in range(TABS):
            tabs.enter_context(pages.tab("demo"))
        busy, kernels = _memory(pages), len(pages.server.children())
    left = pages.kernels_left()
    yield Figure(
        f"Server memory with {TABS} tabs on the demo",
        megabytes(busy),
        f"with none: {megabytes(idle)}",
        f"{megabytes((busy - idle) / TABS)} a viewer",
    )
    yield Figure(
        "The same, after closing them",
        megabytes(_memory(pages)),
        f"kernels while open: {kernels}",
        f"{left} kernels left",
        "0",
        left == 0,
    )
