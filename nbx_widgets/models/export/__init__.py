"""A model as a plain scikit-learn estimator, which loads and predicts without this package."""
