"""The dashboard: its state, and the widgets that draw it."""
