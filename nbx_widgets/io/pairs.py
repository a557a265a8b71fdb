"""These names have moved to `io.labels`."""

from nbx_widgets.io.labels import label_cells as label_cells
from nbx_widgets.io.labels import warn_of_other_order as warn_of_other_order
