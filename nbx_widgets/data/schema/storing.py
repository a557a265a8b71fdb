"""These names have moved to `data.schema.notation`."""

from nbx_widgets.data.schema.notation import example_of as example_of
from nbx_widgets.data.schema.notation import stored_like as stored_like
