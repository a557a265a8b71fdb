"""Saved work: its record, its stored format, and how it is found and opened again."""
