"""Superimposition, modes of variation, regression and tests."""
