"""These names have moved to `data.schema.cells`."""

from nbx_widgets.data.schema.cells import as_array as as_array
from nbx_widgets.data.schema.cells import as_pandas as as_pandas
from nbx_widgets.data.schema.cells import column_name as column_name
from nbx_widgets.data.schema.cells import flattened as flattened
