"""Giving a result to standard output, or to a file that is written whole or not at all."""

import io
import os
import shutil
import sys
from pathlib import Path

from nbx_widgets.errors import NbxError
from nbx_widgets.io.copies import Copy
from nbx_widgets.io.writing import replacing
from nbx_widgets.views.report.terminal import inert


def write(result: str | Copy, output: Path | None, *, is_styled: bool) -> None:
    """Write a result. `is_styled` says that its escape codes are ours, and not a user's.

    Line ends are never translated, since on Windows that would change one inside a cell.
    """
    try:
        if output is None:
            text = result if isinstance(result, str) else result.text
            if text is None:
                raise NbxError("This result needs a file. Add --output FILE.")
            _to_standard_output(text if is_styled or not sys.stdout.isatty() else inert(text))
        elif isinstance(result, Copy):
            if {result.suffix, output.suffix.lower()} == {".xlsx", ".xlsm"}:
                raise NbxError(
                    f"Excel would not open this workbook as {output.name}. "
                    f"End the name in {result.suffix}."
                )
            _to_file(result.content, output)
        else:
            # Without the mark, Excel guesses another encoding.
            is_marked = output.suffix.lower() == ".csv" and not result.isascii()
            _to_file(result.encode("utf-8-sig" if is_marked else "utf-8", "replace"), output)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise NbxError(f"Cannot write {output or 'the result'}: {error.strerror}.") from None


def _to_standard_output(result: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(newline="")
    if isinstance(sys.stdout, io.TextIOWrapper) and result.startswith("<"):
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
