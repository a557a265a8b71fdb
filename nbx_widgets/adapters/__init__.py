"""Fitted scikit-learn and PyTorch models, as the records and models of `core`."""
