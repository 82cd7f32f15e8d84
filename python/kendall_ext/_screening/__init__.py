"""Finds faulty specimens and completes those with gaps."""
