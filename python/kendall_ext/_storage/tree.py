"""Converts between Python values and the tree that the core writes.

The tree holds None, bool, int64, float, str, float64 and int64 arrays, lists, and objects, which
are tuples of a type name and a dict of fields.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import estimators

_INT64 = range(-(2**63), 2**63)


def encode(value: Any, where: str) -> Any:
    """`where` names the value if it cannot be saved."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return encode_object("scalar", {"array": np.asarray(value)}, where)
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is int and value not in _INT64:
        return "integer", {"digits": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return [encode(item, f"{where}[{i}]") for i, item in enumerate(value)]
    if isinstance(value, np.ndarray) and value.dtype in (np.float64, np.int64):
        return value
    return encode_object(*_describe(value, where), where)


def encode_object(kind: str, fields: Mapping[str, Any], where: str) -> Any:
    return kind, {name: encode(field, f"{where}.{name}") for name, field in fields.items()}


def _describe(value: Any, where: str) -> tuple[str, Mapping[str, Any]]:
    if isinstance(value, Mapping):
        if all(type(key) is str for key in value):
            return "dict", value
        return "mapping", {"keys": list(value), "values": list(value.values())}
    if isinstance(value, tuple | range):
        return "tuple", {"items": list(value)}
    if isinstance(value, bytes):
        return "bytes", {"hex": value.hex()}
    if isinstance(value, np.ndarray):
        return "array", _describe_array(value, where)
    if isinstance(value, np.random.RandomState):
        return "RandomState", {"state": value.get_state(legacy=False)}
    if isinstance(value, np.random.Generator):
        return "Generator", {"state": value.bit_generator.state}
    return estimators.describe(value, where)


def _describe_array(array: NDArray[Any], where: str) -> dict[str, Any]:
    kind = array.dtype.kind
    items: Any
    if kind in "USOT":
        items = array.ravel().tolist()
    elif kind in "biufmM" and array.itemsize <= 8:
        items = array.ravel().astype(np.float64 if kind == "f" else np.int64)
    else:
        raise ValueError(f"Cannot save {where}, an array of {array.dtype}.")
    dtype = kind if kind in "USOT" else array.dtype.newbyteorder("<").str
    return {"dtype": dtype, "shape": list(array.shape), "items": items}


def _array(dtype: str, shape: list[int], items: Any) -> NDArray[Any]:
    if dtype == "T" and not hasattr(np.dtypes, "StringDType"):
        raise estimators.OutdatedLibraryError(np, "text of the type StringDType")
    if dtype in ("U", "S", "O", "T"):
        return np.fromiter(items, object, len(items)).astype(dtype).reshape(shape)
    if np.dtype(dtype).kind not in "biufmM":
        raise ValueError(f"an array has the type {dtype!r}")
    return np.asarray(items).astype(dtype).reshape(shape)


def _bit_generator(state: Any) -> np.random.BitGenerator:
    known = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
    bits: np.random.BitGenerator = getattr(np.random, known[known.index(state["bit_generator"])])()
    bits.state = state
    return bits


def _random_state(state: Any) -> np.random.RandomState:
    random = np.random.RandomState(_bit_generator(state))
    random.set_state(state)
    return random


_BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": dict,
    "mapping": lambda keys, values: dict(zip(keys, values, strict=True)),
    "tuple": lambda items: tuple(items),
    "integer": lambda digits: int(digits),
    "bytes": lambda hex: bytes.fromhex(hex),
    "scalar": lambda array: array[()],
    "array": _array,
    "RandomState": _random_state,
    "Generator": lambda state: np.random.Generator(_bit_generator(state)),
}


def decode(node: Any, version: int) -> Any:
    """The inverse of `encode`, for a file of this format version."""
    if isinstance(node, list):
        return [decode(item, version) for item in node]
    if not isinstance(node, tuple):
        return node
    kind, stored = node
    fields = {name: decode(field, version) for name, field in stored.items()}
    if kind in _BUILDERS:
        return _BUILDERS[kind](**fields)
    return estimators.build(kind, fields, version)
