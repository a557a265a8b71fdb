"""The steps before a fitted model: from the user's columns to its inputs, for every family."""
