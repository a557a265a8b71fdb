"""Explanations as bars, colours and sentences: plain data for the screen and the exports."""
