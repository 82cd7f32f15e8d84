"""Measures and tunes models on specimens that they have not seen."""
