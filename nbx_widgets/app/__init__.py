"""The standalone dashboard: a notebook, a template and a launcher for Voilà."""
