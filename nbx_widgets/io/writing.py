"""Writing a file whole or not at all."""

import errno
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a draft that takes the file's place if the block ends well.

    A file has one draft at a time, so no other writer changes it while the block runs.
    """
    target = path.resolve()
    prefix = f".nbx-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.with_name(f"{prefix}{os.getpid()}-{secrets.token_hex(4)}.part")
    draft.touch(mode, exist_ok=False)
    try:
        for other in set(target.parent.glob(f"{prefix}*.part")) - {draft}:
            if _is_in_use(other):
                raise OSError(errno.EBUSY, "Something else is writing it just now")
            other.unlink(missing_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _is_in_use(draft: Path) -> bool:
    """Tell whether its writer still runs. A process that began later only has the same id."""
    with suppress(psutil.Error, FileNotFoundError, ValueError):
        writer = psutil.Process(int(draft.name.split("-")[2]))
        is_running = writer.status() != psutil.STATUS_ZOMBIE
        return bool(is_running and writer.create_time() <= draft.stat().st_mtime)
    return False
