"""Importing this folder loads the core: see its ``__init__.py``."""
