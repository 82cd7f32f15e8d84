"""Turns clips of moving landmarks into shapes."""
