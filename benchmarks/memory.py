"""Memory as Linux reports it, in a process that has done nothing else."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def in_new_process(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def resident(process: int | str = "self") -> int:
    return _status(process, "VmRSS")


def peak(process: int | str = "self") -> int:
    """The most that has been resident since the process began, or since `forget_peak`."""
    return _status(process, "VmHWM")


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def _status(process: int | str, field: str) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])
