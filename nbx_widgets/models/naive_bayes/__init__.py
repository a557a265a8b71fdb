"""Naive Bayes: the built-in model, and scikit-learn's five."""
