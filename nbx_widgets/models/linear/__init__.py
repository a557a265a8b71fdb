"""scikit-learn's linear classifiers and regressors."""
