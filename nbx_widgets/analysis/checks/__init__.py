"""Checks that say, unasked, what is wrong with a model or with new rows."""
