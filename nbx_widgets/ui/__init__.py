"""The dashboard: a shell around four pages, the state that they share, and the element kit."""
