"""A Dask DataFrame as training data, whose rows stay with the workers.

This is imported only once such a table is given, so Dask is optional.
"""
