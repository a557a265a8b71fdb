"""From a click or a key to the paint of all that it changes, beside one bare bqplot update."""

from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.browsing import site
from benchmarks.figures import Figure, duration, within
from benchmarks.timing import in_turns

CLICKS = {
    "a toggle": ".nbx-word",
    "a focus change": ".nbx-selector [role=checkbox]",
    "a new query": "[aria-label='Next row']",
}
_ROUNDS = 20
_BETWEEN_KEYS = 0.1  # seconds, at 120 words a minute


def run() -> Iterator[Figure]:
    with site() as pages, pages.tab("bare") as bare, pages.tab("L") as dashboard:
        yield from _clicks(dashboard, bare)
        yield _typing(dashboard, bare)


def _timed(page: Page, control: str, text: str | None = None) -> float:
    return page.locator(control).first.evaluate("(el, [text]) => timeAction(el, text)", [text])


def _clicks(dashboard: Page, bare: Page) -> Iterator[Figure]:
    for name, control in CLICKS.items():
        times = in_turns(
            lambda _, control=control: _timed(dashboard, control),
            lambda _: _timed(bare, ".jupyter-button"),
            _ROUNDS,
        )
        yield within(f"Click to paint: {name}, L", "a bare bqplot update", times, 3)


def _typing(dashboard: Page, bare: Page) -> Figure:
    names = ["w01234", "w56789", "w24680", "w13579", "w99999"]
    typed = [name[:length] for name in names for length in range(2, len(name) + 1)]
    times = in_turns(
        lambda n: _timed(dashboard, "[placeholder='Find a feature']", typed[n]),
        lambda _: _timed(bare, ".jupyter-button"),
        _ROUNDS,
    )
    return Figure(
        "Key to paint: searching 100,000 features, L",
        duration(times.own),
        f"a bare bqplot update: {duration(times.peer)}",
        f"{1 / times.own:.0f} keys a second",
        f"≥ {1 / _BETWEEN_KEYS:.0f}",
        times.own <= _BETWEEN_KEYS,
    )
