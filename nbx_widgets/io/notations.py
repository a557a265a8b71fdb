"""These names have moved to `io.roles`."""

from nbx_widgets.io.roles import settle_notations as settle_notations
