"""A Dask DataFrame as training data. This is not imported before one is given."""
