"""Edits to the training data. They change a data set, and a model then follows."""
