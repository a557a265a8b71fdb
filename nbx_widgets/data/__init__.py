"""Rows, what their cells mean, how they are read, and edits to them. It knows no model."""
