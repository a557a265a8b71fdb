"""Model: can I trust it? Its scores, its weak spots, when to trust it, and what it relies on."""

from nbx_widgets.ui.widgets.pages.model.cards import render

__all__ = ["render"]
