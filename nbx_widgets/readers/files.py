"""A file as a table."""

from pathlib import Path

import pandas as pd

from ..errors import NbxError


def read_table(path: Path) -> pd.DataFrame:
    """A UTF-8, comma-separated file. Every cell stays text, so "NA" is still a word."""
    try:
        frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    except pd.errors.EmptyDataError:
        raise NbxError(f"{path.name} is empty. It needs a header line and rows.") from None
    except OSError as error:
        raise NbxError(f"Cannot open {path}: {error.strerror or error}.") from None
    except ValueError as error:
        raise NbxError(
            f"Cannot read {path.name} as a UTF-8, comma-separated file: {str(error).strip()}"
        ) from None
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return frame
