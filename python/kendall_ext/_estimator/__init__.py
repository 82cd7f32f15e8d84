"""The base of the scikit-learn estimators."""
