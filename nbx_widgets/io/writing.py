"""Writing a file whole or not at all."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_ABANDONED_SECONDS = 30


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a draft that takes the file's place if the block ends well.

    A file has one draft at a time, so no other writer changes it while the block runs.
    """
    target = path.resolve()
    draft = target.with_name(f".nbx-{zlib.crc32(os.fsencode(target.name)):08x}.part")
    with suppress(FileNotFoundError):
        if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
            draft.unlink()
    try:
        draft.touch(mode, exist_ok=False)
    except FileExistsError as error:
        raise OSError(error.errno, "Something else is writing it just now") from None
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
