"""Libraries that only some users need. Each loads on first use."""

from importlib import import_module
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """The module, or an ImportError that says what needs it and which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f'{purpose} needs {module}: pip install ".[{extra}]" in the source folder.'
        ) from error
