"""A folder for each page. `actions.py` has its state and actions, and `view.py` draws it."""
