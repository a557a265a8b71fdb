"""Predict: a file in, a table out."""
