"""Linear classifiers and regressors."""
