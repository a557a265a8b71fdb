"""Progress of long work, for whoever listens: the screen, or else a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from nbx_widgets.errors import counted

_QUIET_SECONDS, _SECONDS_BETWEEN = 1.0, 0.5

_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Callable[[str], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share that is done. Quick work shows nothing."""
    listener, start = _listener.get(), time.monotonic()
    due, has_printed = start + _QUIET_SECONDS, False
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules

    def report(done: float) -> None:
        nonlocal due, has_printed
        now = time.monotonic()
        if now < due or not 0 < done < 1:
            return
        due = now + _SECONDS_BETWEEN
        minutes = round((now - start) * (1 - done) / done / 60)
        left = f", about {counted(minutes, 'minute')} to go" if minutes else ""
        line = f"{title}: {done:.0%}{left}"
        if listener:
            listener(line)
        elif is_watched:
            print(f"\r{line:79}", end="", file=sys.stderr, flush=True)
            has_printed = True

    try:
        yield report
    finally:
        if has_printed:
            print(f"\r{'':79}\r", end="", file=sys.stderr, flush=True)
