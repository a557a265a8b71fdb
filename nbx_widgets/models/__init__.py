"""What a model must offer (`model.py`), what all share, and a folder for each family."""
