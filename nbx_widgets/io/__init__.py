"""Files, DataFrames and matrices in; a Dataset out."""
