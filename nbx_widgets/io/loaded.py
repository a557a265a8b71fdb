"""These names have moved to `io.table`."""

from nbx_widgets.io.table import SCHEMA_OPTIONS as SCHEMA_OPTIONS
from nbx_widgets.io.table import LoadedData as LoadedData
