"""Screens landmark data for the faults that digitising and file handling bring."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.arrays import Floats, Indices, as_shapes, present
from .._support.parameters import flag, threads
from .diagnosis import Diagnosis, diagnose
from .entries import first_copies, flattened, record_nonfinite, record_repeated_ids, with_shape
from .findings import KINDS, CheckReport
from .learning import N_EXEMPLARS, learn, robust_mean
from .matching import Matcher
from .order import permuted
from .recorder import Recorder
from .reference import FEWEST_FOR_SPREAD, GROSS_DISTANCE, Reference, outlier_limit
from .sampling import sample

# Outliers join the stored exemplars, so that a rare class passes later. This makes 256 in all.
_MOST_STORED_OUTLIERS = 56


def _texts(values: Iterable[Any] | None, count: int, name: str, of: str) -> list[str] | None:
    if values is None:
        return None
    items = [values] if isinstance(values, str) or not np.iterable(values) else values
    texts = [str(item) for item in items]
    if len(texts) != count:
        raise ValueError(f"X has {count} {of}, but {name} has {len(texts)} values.")
    return texts


def _record_diagnosis(
    rows: Indices, diagnosis: Diagnosis, reference: Reference, recorder: Recorder
) -> None:
    for at in np.flatnonzero(diagnosis.mirrored).tolist():
        text = "is a mirror image of the rest: an axis is flipped, or left and right are exchanged"
        recorder.add("mirrored", rows[at], text)
    for at in np.flatnonzero(diagnosis.swaps[:, 0] >= 0).tolist():
        pair = reference.landmarks[diagnosis.swaps[at]].tolist()
        recorder.add("swapped", rows[at], f"has {recorder.landmarks(pair)} swapped", pair)
    for at, outlier in diagnosis.outliers.items():
        how_far = f"distance {outlier.distance:.2g}, where {reference.typical:.2g} is usual"
        worst = reference.landmarks[outlier.landmarks].tolist()
        if outlier.mismatched:
            text = f"is unlike the rest ({how_far}): landmarks are out of order or misplaced"
            recorder.add("mismatched", rows[at], text, worst)
            continue
        where = f", mostly at {recorder.landmarks(worst)}" if worst else ""
        recorder.add("outlier", rows[at], f"has an unusual shape ({how_far}){where}", worst)


def _reference_to_store(
    shapes: Floats,
    self_index: Indices,
    diagnosis: Diagnosis,
    reference: Reference,
    matcher: Matcher,
) -> Reference:
    """The reference to keep: without swapped exemplars, and with the outliers of this set."""
    mean, exemplars = reference.mean, reference.exemplars
    dropped = self_index[(diagnosis.swaps[:, 0] >= 0) & (self_index >= 0)]
    kept = np.delete(exemplars, dropped, axis=0) if len(dropped) < len(exemplars) else exemplars
    rare = np.array(
        [at for at, outlier in diagnosis.outliers.items() if not outlier.reordered], np.intp
    )
    rare = rare[~diagnosis.mirrored[rare]]
    if len(rare):
        usual = float(np.median(matcher.fit(exemplars, mean).distance))
        extra = matcher.fit(
            shapes[sample(rare, _MOST_STORED_OUTLIERS)], mean, reflect=False
        ).aligned
        kept = np.concatenate([kept, extra[~permuted(extra, mean, usual, matcher)]])
    return replace(reference, exemplars=kept)


def _compare(
    shapes: Floats,
    rows: Indices,
    groups: Indices | None,
    reference: Reference | None,
    reflect: bool,
    matcher: Matcher,
    recorder: Recorder,
) -> Reference | None:
    """Record the faults that show only beside other specimens, and return the reference."""
    k = shapes.shape[1]
    shapes = shapes if len(rows) == len(shapes) else shapes[rows]
    if reference is None:
        mean = robust_mean(shapes[sample(np.arange(len(rows)), N_EXEMPLARS)], matcher)
        landmarks = np.flatnonzero(present(mean))
        mean = mean[landmarks]
    else:
        mean, landmarks = reference.mean, reference.landmarks
    shapes = shapes if len(landmarks) == k else shapes.take(landmarks, axis=1)
    observed = present(shapes)

    posed = matcher.fit(shapes, mean, reflect=False)
    unfitted = np.isnan(posed.distance)
    flat = flattened(posed.aligned, mean) & observed.all(axis=1)
    for at in np.flatnonzero(unfitted | flat):
        text = (
            "has no shape to compare" if unfitted[at] else "is flat or collinear, unlike the rest"
        )
        recorder.add("degenerate", rows[at], text)
    first = first_copies(posed.aligned, observed)
    del posed
    original = first == np.arange(len(rows))
    for at in np.flatnonzero(~original & ~unfitted & (len(mean) > 2)):
        earlier = int(rows[first[at]])
        recorder.add(
            "duplicate", rows[at], f"has the shape of {recorder.specimen(earlier)}", other=earlier
        )
    if (unfitted | flat).all():
        return reference
    if (unfitted | flat).any():
        usable = ~(unfitted | flat)
        shapes, rows, original = shapes[usable], rows[usable], original[usable]

    learning = reference is None
    if reference is None:
        original[0] |= not original.any()
        groups = None if groups is None else groups[rows]
        mean, exemplars, self_index, fit, spacing = learn(shapes, original, groups, mean, matcher)
        typical, limit = outlier_limit(spacing)
        if original.sum() < FEWEST_FOR_SPREAD:
            limit = max(limit, GROSS_DISTANCE)
        reference = Reference(landmarks, k, mean, exemplars, typical, limit)
    else:
        self_index = np.full(len(rows), -1, np.intp)
        fit = matcher.nearest(shapes, mean, reference.exemplars, self_index)
    diagnosis = diagnose(shapes, fit, self_index, reference, reflect, matcher)
    _record_diagnosis(rows, diagnosis, reference, recorder)
    return (
        _reference_to_store(shapes, self_index, diagnosis, reference, matcher)
        if learning
        else reference
    )


def check_landmarks(
    X: Any,
    ids: Iterable[Any] | None = None,
    *,
    groups: Iterable[Any] | None = None,
    reference: Mapping[str, Any] | None = None,
    landmark_names: Iterable[Any] | None = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> CheckReport:
    """Name the specimens that are incomplete, degenerate, mirrored, swapped, copied or outlying.

    Faults are reported, never raised. The same input always gives the same report.

    Parameters
    ----------
    X : array of shape (n, k, m), or the result of `read_landmarks`
        NaN marks what is missing.
    ids, landmark_names : sequences of length n and k, optional
        What messages call specimens and landmarks. By default those of X, or positions from 0.
    groups : sequence of length n, optional
        Equal for related specimens, such as frames of one video. What is usual is then learnt from
        the distances between groups. Up to four digitisations of one specimen need no groups.
    reference : dict, optional
        The ``reference`` of an earlier report. Specimens are then compared with that data set, not
        with each other, so a single specimen or a wholly flipped file can be judged.
    allow_reflection : bool
        True accepts mirror images.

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
        _texts(ids, n, "ids", "specimens"), _texts(landmark_names, k, "landmark_names", "landmarks")
    )
    names = _texts(groups, n, "groups", "specimens")
    codes = None if names is None else np.unique(names, return_inverse=True)[1]
    observed = present(shapes)
    record_repeated_ids(recorder)
    rows = with_shape(shapes, observed, record_nonfinite(shapes, observed, recorder), recorder)
    if len(rows):
        known = _compare(shapes, rows, codes, known, reflect, matcher, recorder)
    findings = sorted(recorder.findings, key=lambda item: (KINDS.index(item.kind), item.index))
    return CheckReport(tuple(findings), n, None if known is None else known.to_dict())
