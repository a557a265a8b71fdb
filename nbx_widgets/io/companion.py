"""These names have moved to `io.new_rows`."""

from nbx_widgets.io.new_rows import read_like as read_like
