"""These names have moved to `errors`."""

from nbx_widgets.errors import counted as counted
from nbx_widgets.errors import excerpt as excerpt
from nbx_widgets.errors import listed as listed
from nbx_widgets.errors import quoted as quoted
