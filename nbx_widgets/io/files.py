"""These names have moved to `io.formats`."""

from nbx_widgets.io.formats import read_table as read_table
