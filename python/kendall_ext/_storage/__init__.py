"""Saves fitted models to files, and loads them. docs/model-format.md specifies the format."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from .. import _core
from .estimators import OutdatedLibraryError, require_fitted_model
from .tree import decode, encode

__all__ = ["load", "load_with_metadata", "save"]


def save(
    model: Any, path: str | PathLike[str], *, metadata: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted model to a file that later releases and C++ programs can read.

    The file is versioned and checksummed and holds no pickle. A failed write leaves what was at
    `path`. Like the model, the file contains training shapes.

    Parameters
    ----------
    model : estimator
        One of ours, a ``Pipeline`` of them, or a ``CalibratedClassifierCV`` around either.
    path : str or path
    metadata : dict, optional
        Numbers, strings, arrays, lists and dicts to keep beside it; see `load_with_metadata`.
    """
    require_fitted_model(model)
    fields = {
        "written_by": _core.__version__,
        "model": encode(model, "model"),
        "metadata": encode(dict(metadata or {}), "metadata"),
    }
    _core.write_model_file(fspath(path), ("model_file", fields))


def load_with_metadata(path: str | PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """The model in a file, as `load` gives it, and the metadata that was saved with it."""
    file = _core.read_model_file(fspath(path))
    try:
        _, fields = file.root
        model = decode(fields["model"], file.version)
        require_fitted_model(model)
        return model, dict(decode(fields["metadata"], file.version))
    except OutdatedLibraryError as error:
        raise ValueError(f"{fspath(path)} {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{fspath(path)} holds no valid model: {cause}") from error


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is damaged, truncated, from a newer release or not a model file, or if it
        needs a newer scikit-learn.
    """
    return load_with_metadata(path)[0]
