"""Several tabs that click as fast as they are answered: is a click lost, or memory kept?"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import memory
from benchmarks.browsing import site
from benchmarks.figures import Figure, megabytes

TABS = 5
SECONDS = 120
_PATIENCE = 60  # seconds, for the answer to the last clicks
_CLICKER = Path(__file__).with_name("clicker.js")


def run() -> Iterator[Figure]:
    with site() as pages:
        with pages.tab("demo"):  # the first page makes the server load its templates
            pass
        pages.kernels_left()
        before, cuts = memory.resident(pages.server.pid), []
        with ExitStack() as stack:
            tabs = [stack.enter_context(pages.tab("demo")) for _ in range(TABS)]
            for tab in tabs:
                tab.on("websocket", lambda reconnection: cuts.append(reconnection))
                tab.add_script_tag(path=_CLICKER)
                tab.evaluate("(s) => { window.tally = keepClicking(...s) }", [SECONDS, _PATIENCE])
            tallies = [tab.evaluate("tally") for tab in tabs]
        kernels = pages.kernels_left()
        after, peak = memory.resident(pages.server.pid), memory.peak(pages.server.pid)

    clicks, wrong = (sum(tally[name] for tally in tallies) for name in ("clicks", "wrong"))
    yield Figure(
        f"{TABS} tabs that click for {SECONDS} s",
        f"{clicks:,} clicks",
        f"reconnections: {len(cuts)}",
        f"{wrong:,} lost or doubled",
        "0",
        wrong == 0,
    )
    yield Figure(
        "The server's memory after closing them",
        megabytes(after),
        f"before: {megabytes(before)}; peak: {megabytes(peak)}; kernels left: {kernels}",
        f"{after / before:.2f}× as much",
        "≤ 1.1×",
        after <= 1.1 * before and kernels == 0,
    )
