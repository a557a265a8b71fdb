"""Product and peer take turns, so that whatever else the machine does slows both."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

Work = Callable[[int], object]  # takes the round's number, so that each round has its own input


class Times(NamedTuple):
    """Medians, in seconds."""

    own: float
    peer: float


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def race(own: Work, peer: Work, rounds: int, turn: int = 1) -> Times:
    """Each side runs `turn` rounds at a go. Its first turn warms it up, and is not counted."""
    return in_turns(lambda n: seconds(own, n), lambda n: seconds(peer, n), rounds, turn)


def in_turns(
    own: Callable[[int], float], peer: Callable[[int], float], rounds: int, turn: int = 1
) -> Times:
    """A race between two sides that time themselves."""
    own_times: list[float] = []
    peer_times: list[float] = []
    for first in range(0, rounds + turn, turn):
        own_times += map(own, range(first, first + turn))
        peer_times += map(peer, range(first, first + turn))
    return Times(median(own_times[turn:]), median(peer_times[turn:]))
