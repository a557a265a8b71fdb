"""Explanations for use outside the dashboard."""
