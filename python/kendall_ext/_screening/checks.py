"""Screens landmark data for the faults that digitising and file handling bring."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from .._geometry.replicates import known_groups
from .._support.arrays import Indices, as_shapes, present
from .._support.parameters import choice, flag, threads
from .._support.progress import task
from .codes import find_codes
from .comparison import Comparison, Specimens
from .entries import record_nonfinite, record_repeated_ids, with_shape
from .findings import KINDS, CheckReport
from .matching import Matcher
from .recorder import Recorder
from .reference import Reference
from .sampling import Design

_NO_LABEL = ("", "None", "nan", "<NA>")  # How an empty cell of a table prints.


def _texts(values: Iterable[Any] | None, count: int, name: str, of: str) -> list[str] | None:
    if values is None:
        return None
    items = [values] if isinstance(values, str) or not np.iterable(values) else values
    texts = [str(item) for item in items]
    if len(texts) != count:
        raise ValueError(f"X has {count} {of}, but {name} has {len(texts)} values.")
    return texts


def _class_codes(labels: list[str] | None, n: int) -> Indices:
    """A code from 0 for each specimen's class, and −1 where it has none."""
    if labels is None:
        return np.full(n, -1, np.intp)
    codes: dict[str, int] = {}
    return np.array([-1 if x in _NO_LABEL else codes.setdefault(x, len(codes)) for x in labels])


def check_landmarks(
    X: Any,
    ids: Iterable[Any] | None = None,
    *,
    labels: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    reference: Mapping[str, Any] | None = None,
    landmark_names: Iterable[Any] | None = None,
    allow_reflection: bool = False,
    wording: Literal["python", "command"] = "python",
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> CheckReport:
    """Name the specimens that are incomplete, miscoded, mirrored, swapped, copied or outlying.

    Faults are reported, never raised. The same input always gives the same report.

    Parameters
    ----------
    X : array of shape (n, k, m), or the result of `read_landmarks`
        NaN marks what is missing.
    ids, landmark_names : sequences of length n and k, optional
        What messages call specimens and landmarks. By default those of X, or positions from 0.
    labels : sequence of length n, optional
        Classes; None, NaN or "" where unknown. A class is then judged by its own shape and spread,
        however rare it is. They are not needed with a ``reference``.
    groups : sequence of length n, optional
        Equal for related specimens, such as frames of one video. What is usual is then learnt from
        the distances between groups. What `find_replicates` finds needs no groups.
    reference : dict, optional
        The ``reference`` of an earlier report. Specimens are then compared with that data set, not
        with each other, so a single specimen or a wholly flipped file can be judged.
    allow_reflection : bool
        True accepts mirror images.
    wording : {"python", "command"}
        With "command", messages count from 1 and name the command's flags. The fields of a finding
        always count from 0.

    Returns
    -------
    CheckReport
    """
    if hasattr(X, "coords") and hasattr(X, "ids"):
        ids = X.ids if ids is None else ids
        if landmark_names is None:
            landmark_names = getattr(X, "landmark_names", None)
        X = X.coords
    shapes = as_shapes(X, "X", n_dim)[0]
    n, k, m = shapes.shape
    if not shapes.size:
        raise ValueError(f"X holds no landmarks: its shape is {shapes.shape}.")
    reflect, matcher = flag(allow_reflection, "allow_reflection"), Matcher(threads(n_jobs))
    known = None if reference is None else Reference.from_dict(reference, k, m)
    recorder = Recorder(
        _texts(ids, n, "ids", "specimens"),
        _texts(landmark_names, k, "landmark_names", "landmarks"),
        choice(wording, "wording", ("python", "command")) == "command",
    )
    design = Design(
        _class_codes(_texts(labels, n, "labels", "specimens"), n),
        known_groups(None, n, _texts(groups, n, "groups", "specimens"), recorder.ids),
    )
    observed = present(shapes)
    record_repeated_ids(recorder)
    usable = with_shape(shapes, observed, record_nonfinite(shapes, observed, recorder), recorder)
    coded, origins = find_codes(shapes, known, matcher)
    for index in np.flatnonzero(coded.any(axis=1)).tolist():
        recorder.coded(index, np.flatnonzero(coded[index]), shapes[index, coded[index], 0])
    specimens = Specimens(shapes, np.arange(n)).where(usable)
    with task("Checking"):
        known = Comparison(known, design, reflect, matcher, recorder).run(
            specimens, coded[usable], origins
        )
    findings = sorted(recorder.findings, key=lambda item: (KINDS.index(item.kind), item.index))
    return CheckReport(tuple(findings), n, None if known is None else known.to_dict())
