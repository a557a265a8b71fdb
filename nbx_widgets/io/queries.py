"""These names have moved to `io.new_rows`."""

from nbx_widgets.io.new_rows import plain_lines as plain_lines
