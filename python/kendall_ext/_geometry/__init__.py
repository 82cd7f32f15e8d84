"""Shapes, distances, maps, means, splines and replicates."""
