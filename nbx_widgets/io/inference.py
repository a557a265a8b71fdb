"""These names have moved to `io.roles`."""

from nbx_widgets.io.roles import guess_label as guess_label
from nbx_widgets.io.roles import infer_kinds as infer_kinds
