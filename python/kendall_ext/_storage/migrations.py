"""Brings the estimators of an older file up to the current format version."""

from collections.abc import Callable
from typing import Any

from .. import _core

Fields = dict[str, Any]

# For each older version, what turns an estimator's fields into those of the next version.
_STEPS: dict[int, Callable[[str, Fields], Fields]] = {}


def migrate(kind: str, fields: Fields, version: int) -> Fields:
    """The ``parameters``, ``state`` and ``output`` of an estimator from a file of this version."""
    for step in range(version, _core.MODEL_FORMAT_VERSION):
        fields = _STEPS[step](kind, fields)
    return fields
