"""Giving a result to standard output, or to a file that is written whole or not at all."""

import io
import os
import shutil
import sys
from pathlib import Path

from nbx_widgets.errors import NbxError
from nbx_widgets.io.writing import replacing
from nbx_widgets.views.report.terminal import inert


def write(result: str | bytes, output: Path | None, *, is_styled: bool) -> None:
    """Write a result. `is_styled` says that its escape codes are ours, and not a user's."""
    try:
        if isinstance(result, bytes):
            assert output is not None
            _to_file(result, output)
        elif output is None:
            _to_standard_output(result if is_styled or not sys.stdout.isatty() else inert(result))
        else:
            # Without the mark, Excel guesses another encoding.
            is_marked = output.suffix.lower() == ".csv" and not result.isascii()
            encoding = "utf-8-sig" if is_marked else "utf-8"
            _to_file(result.replace("\n", os.linesep).encode(encoding, "replace"), output)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise NbxError(f"Cannot write {output or 'the result'}: {error.strerror}.") from None


def _to_standard_output(result: str) -> None:
    if result.startswith("<") and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a page or a figure says that it is
    try:
        sys.stdout.write(result)
        sys.stdout.flush()
    except OSError:
        # Python would try what is left again as it exits, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _to_file(result: bytes, output: Path) -> None:
    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        output.write_bytes(result)
        return
    with replacing(output) as file:
        if output.exists():
            shutil.copymode(output, file.name)
        file.write(result)
