"""Screens landmark data for the faults that digitising and file handling bring."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.arrays import Floats, Indices, as_shapes
from .diagnosis import Diagnosis, diagnose, first_copies
from .findings import KINDS, CheckReport, Finding
from .._support.arrays import Mask, present
from .matching import Matcher
from .._support.parameters import flag, threads
from .reference import (
    FEWEST_FOR_SPREAD,
    N_EXEMPLARS,
    Reference,
    learn,
    outlier_limit,
    reordered,
    robust_mean,
    sample,
)

_MOST_LISTED = 8  # Landmarks in one message.
_MOST_RARITIES = 56  # Outliers that join the exemplars of a stored reference.


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _texts(values: Iterable[Any] | None, count: int, name: str, of: str) -> list[str] | None:
    if values is None:
        return None
    items = [values] if isinstance(values, str) or not np.iterable(values) else values
    texts = [str(item) for item in items]
    if len(texts) != count:
        raise ValueError(f"X has {count} {of}, but {name} has {len(texts)} values.")
    return texts


class _Notes:
    """Collects findings and words them."""

    def __init__(self, ids: list[str] | None, names: list[str] | None) -> None:
        self.ids, self.names = ids, names
        self.findings: list[Finding] = []

    def specimen(self, index: int) -> str:
        return f"specimen {_one_line(self.ids[index]) if self.ids and self.ids[index] else index}"

    def landmarks(self, which: Sequence[int]) -> str:
        words = [_one_line(self.names[j]) if self.names else str(j) for j in which[:_MOST_LISTED]]
        if len(which) > _MOST_LISTED:
            words.append(f"{len(which) - _MOST_LISTED} more")
        listed = " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
        return f"landmark{'s' * (len(which) > 1)} {listed}{'' if self.names else ' (from 0)'}"

    def add(
        self, kind: str, index: int, text: str, which: Sequence[int] = (), other: int | None = None
    ) -> None:
        name = self.ids[index] if self.ids else None
        message = f"{self.specimen(index)} {text}."
        self.findings.append(Finding(kind, int(index), name, tuple(which), message, other))


def _note_entries(shapes: Floats, there: Mask, notes: _Notes) -> Mask:
    """Note gaps, infinities and repeated ids. Returns which specimens are free of infinities."""
    finite = np.ones(len(shapes), bool)
    rows = np.flatnonzero(~there.all(axis=1))
    gappy = shapes[rows]
    for kind, text, entries in (
        ("missing", "lacks", np.isnan(gappy)),
        ("degenerate", "has infinity at", np.isinf(gappy)),
    ):
        marks = np.asarray(entries.any(axis=2))
        for at in np.flatnonzero(marks.any(axis=1)):
            which = marks[at].nonzero()[0].tolist()
            notes.add(kind, rows[at], f"{text} {notes.landmarks(which)}", which)
            finite[rows[at]] = kind == "missing"
    seen: dict[str, int] = {}
    for index, name in enumerate(notes.ids or ()):
        if name and (first := seen.setdefault(name, index)) != index:
            text = f"at position {index} has the id of the one at position {first}"
            notes.add("repeated_id", index, text, other=first)
    return finite


def _with_shape(shapes: Floats, there: Mask, finite: Mask, notes: _Notes) -> Indices:
    """The specimens that have a shape. Notes the others."""
    counts = there.sum(axis=1)
    first = shapes[np.arange(len(shapes)), there.argmax(axis=1)][:, None]
    spread = ((shapes != first) & there[..., None]).any(axis=(1, 2))
    enough = counts >= min(3, max(2, shapes.shape[1]))
    for index in np.flatnonzero(finite & ~(enough & spread)).tolist():
        few = f"only {counts[index]} of its landmarks are present"
        reason = "all its landmarks coincide" if enough[index] else few
        notes.add("degenerate", index, f"has no shape: {reason}")
    return np.flatnonzero(finite & enough & spread)


def _flat(aligned: Floats) -> Mask:
    """Which centred shapes lie within a plane (in 3-D) or a line (in 2-D)."""
    scatter = aligned.transpose(0, 2, 1) @ aligned
    result: Mask = np.linalg.det(scatter * aligned.shape[2]) < 1e-14
    return result


def _note_diagnosis(rows: Indices, verdict: Diagnosis, reference: Reference, notes: _Notes) -> None:
    for at in np.flatnonzero(verdict.mirrored).tolist():
        text = "is a mirror image of the rest: an axis is flipped, or left and right are exchanged"
        notes.add("mirrored", rows[at], text)
    for at in np.flatnonzero(verdict.swaps[:, 0] >= 0).tolist():
        pair = reference.landmarks[verdict.swaps[at]].tolist()
        notes.add("swapped", rows[at], f"has {notes.landmarks(pair)} swapped", pair)
    for at, oddity in verdict.oddities.items():
        gap = f"distance {oddity.distance:.2g}, where {reference.typical:.2g} is usual"
        worst = reference.landmarks[oddity.landmarks].tolist()
        if oddity.mismatched:
            text = f"is unlike the rest ({gap}): landmarks are out of order or misplaced"
            notes.add("mismatched", rows[at], text, worst)
            continue
        where = f", mostly at {notes.landmarks(worst)}" if worst else ""
        notes.add("outlier", rows[at], f"has an unusual shape ({gap}){where}", worst)


def _with_rarities(
    shapes: Floats, own: Indices, verdict: Diagnosis, reference: Reference, matcher: Matcher
) -> Reference:
    """The reference to keep: without swapped exemplars, and with the rare shapes of this set."""
    mean, exemplars = reference.mean, reference.exemplars
    dropped = own[(verdict.swaps[:, 0] >= 0) & (own >= 0)]
    kept = np.delete(exemplars, dropped, axis=0) if len(dropped) < len(exemplars) else exemplars
    rare = np.array([at for at, odd in verdict.oddities.items() if not odd.reordered], np.intp)
    rare = rare[~verdict.mirrored[rare]]
    if len(rare):
        usual = float(np.median(matcher.fit(exemplars, mean).distance))
        extra = matcher.fit(shapes[sample(rare, _MOST_RARITIES)], mean, reflect=False).aligned
        kept = np.concatenate([kept, extra[~reordered(extra, mean, usual, matcher)]])
    return replace(reference, exemplars=kept)


def _compare(
    shapes: Floats,
    rows: Indices,
    groups: Indices | None,
    reference: Reference | None,
    reflect: bool,
    matcher: Matcher,
    notes: _Notes,
) -> Reference | None:
    """Note the faults that show only beside other specimens, and return the reference."""
    k = shapes.shape[1]
    shapes = shapes if len(rows) == len(shapes) else shapes[rows]
    if reference is None:
        mean = robust_mean(shapes[sample(np.arange(len(rows)), N_EXEMPLARS)], matcher)
        landmarks = np.flatnonzero(present(mean))
        mean = mean[landmarks]
    else:
        mean, landmarks = reference.mean, reference.landmarks
    shapes = shapes if len(landmarks) == k else shapes.take(landmarks, axis=1)
    there = present(shapes)

    posed = matcher.fit(shapes, mean, reflect=False)
    lost = np.isnan(posed.distance)
    flat = _flat(posed.aligned) & there.all(axis=1)
    if flat.any():  # Flatness is a fault only where the rest are well clear of it.
        flat &= np.linalg.svd(mean, compute_uv=False)[-1] > 0.03 and len(mean) > mean.shape[1]
    for at in np.flatnonzero(lost | flat):
        text = "has no shape to compare" if lost[at] else "is flat or collinear, unlike the rest"
        notes.add("degenerate", rows[at], text)
    first = first_copies(posed.aligned, there)
    del posed
    original = first == np.arange(len(rows))
    for at in np.flatnonzero(~original & ~lost & (len(mean) > 2)):
        twin = int(rows[first[at]])
        notes.add("duplicate", rows[at], f"has the shape of {notes.specimen(twin)}", other=twin)
    if (lost | flat).all():
        return reference
    if (lost | flat).any():
        usable = ~(lost | flat)
        shapes, rows, original = shapes[usable], rows[usable], original[usable]

    learning = reference is None
    if reference is None:
        original[0] |= not original.any()
        relatives = None if groups is None else groups[rows]
        mean, exemplars, own, fit, gaps = learn(shapes, original, relatives, mean, matcher)
        typical, limit = outlier_limit(gaps)
        if original.sum() < FEWEST_FOR_SPREAD:
            limit = max(limit, 0.5)
        reference = Reference(landmarks, k, mean, exemplars, typical, limit)
    else:
        own = np.full(len(rows), -1, np.intp)
        fit = matcher.nearest(shapes, mean, reference.exemplars, own)
    verdict = diagnose(shapes, fit, own, reference, reflect, matcher)
    _note_diagnosis(rows, verdict, reference, notes)
    return _with_rarities(shapes, own, verdict, reference, matcher) if learning else reference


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
    notes = _Notes(
        _texts(ids, n, "ids", "specimens"), _texts(landmark_names, k, "landmark_names", "landmarks")
    )
    names = _texts(groups, n, "groups", "specimens")
    codes = None if names is None else np.unique(names, return_inverse=True)[1]
    there = present(shapes)
    rows = _with_shape(shapes, there, _note_entries(shapes, there, notes), notes)
    if len(rows):
        known = _compare(shapes, rows, codes, known, reflect, matcher, notes)
    findings = sorted(notes.findings, key=lambda item: (KINDS.index(item.kind), item.index))
    return CheckReport(tuple(findings), n, None if known is None else known.to_dict())
