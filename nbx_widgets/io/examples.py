"""These names have moved to `io.layout`."""

from nbx_widgets.io.layout import examples as examples
