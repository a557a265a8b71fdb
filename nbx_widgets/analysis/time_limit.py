"""The time that a search may take."""

import time
from numbers import Real

from nbx_widgets.errors import NbxError


def deadline_after(time_limit: object) -> float:
    """The reading of `time.monotonic` at which to stop."""
    if not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise NbxError(f"time_limit must be a number of seconds, 0 or more, not {time_limit!r}.")
    return time.monotonic() + float(time_limit)
