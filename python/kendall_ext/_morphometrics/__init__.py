"""Curves, surfaces and symmetry."""
