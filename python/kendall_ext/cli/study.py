"""Chooses the specimens that `classify` uses, and those that it must hold out together."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from .._estimator.labels import Labels
from .._geometry.replicates import encode, known_groups, relate
from .._screening.checks import check_landmarks
from .._screening.findings import CheckReport
from .._support.arrays import Floats, Indices
from .._support.parameters import as_equivalence, threads
from ..io import Landmarks
from .columns import column
from .files import naming
from .soundness import sound_specimens
from .structure import Preparation
from .terminal import listed

FEWEST_PER_CLASS = 3  # One each for the outer test, the inner test and training.


@dataclass
class Study:
    shapes: Floats
    ids: list[str]
    labels: Labels
    groups: Indices  # Each specimen has its own, unless it must be held out with others.
    checks: CheckReport
    reference: dict[str, Any] | None  # What new specimens are compared with.
    notes: list[str]  # What the reader of the result must know.


def _relate(
    shapes: Floats, ids: Labels, labels: Labels, group: Labels | None, arguments: Namespace
) -> tuple[Indices, list[str]]:
    """The groups to hold out, and notes on those that the user did not ask for."""
    if arguments.independent:
        return np.arange(len(shapes)), []
    known = known_groups(None, len(shapes), group, ids)
    equivalence, n_threads = as_equivalence(arguments.allow_reflection), threads(arguments.n_jobs)
    with naming(ids.tolist()):
        found = relate(
            shapes, known, encode(labels, "--label", len(labels)), equivalence, n_threads
        )
    sizes, notes = np.bincount(found.codes), []
    if repeated := [name for name, count in Counter(ids.tolist()).items() if 1 < count < len(ids)]:
        notes.append(f"Held out together, as they have the same id: {listed(repeated)}.")
    if found.are_frames:
        notes.append(
            f"The rows look like consecutive video frames, so {len(sizes)} runs of them are held "
            "out. A class with under three recordings has them cut, and its score then holds only "
            "for those. For new people or recordings, name them with --group."
        )
    elif found.copies:
        sets = ["(" + listed(ids[members].tolist(), 4) + ")" for members in found.copies]
        notes.append(
            f"Held out together, as they look like repeated measurements of one specimen: "
            f"{listed(sets, 3)}. That leaves {len(sizes)} independent groups; if they are "
            "distinct specimens, give --independent."
        )
    return found.codes, notes


def _check_classes(labels: Labels, groups: Indices, name: str) -> list[str]:
    sizes = Counter(label for label, _ in set(zip(labels.tolist(), groups.tolist(), strict=True)))
    rare = sorted(label for label, size in sizes.items() if size < FEWEST_PER_CLASS)
    unit = "specimens" if len(set(groups)) == len(groups) else "independent groups"
    if len(sizes) == 1:
        raise ValueError(f"'{name}' has only one class, {listed(list(sizes))}; two are needed.")
    if len(sizes) - len(rare) < 2:
        raise ValueError(
            f"Nested cross-validation needs two classes with at least {FEWEST_PER_CLASS} {unit} "
            f"each, but '{name}' has {len(sizes)} classes, of which {len(rare)} have fewer."
        )
    notes = [f"Classes with too few {unit} to learn and test: {listed(rare)}."] if rare else []
    spellings = Counter(str(label).casefold() for label in sizes)
    if alike := sorted(label for label in sizes if spellings[str(label).casefold()] > 1):
        notes.append(f"Classes that differ only in letter case are kept apart: {listed(alike)}.")
    return notes


def prepare(data: Landmarks, plan: Preparation, arguments: Namespace) -> Study:
    labels, labelled = column(data, arguments.label, "--label")
    ids = np.asarray(data.ids, dtype=object)
    group = None
    if arguments.group is not None:
        group, grouped = column(data, arguments.group, "--group")
        if (labelled & ~grouped).any():
            lacking = listed(ids[labelled & ~grouped].tolist())
            raise ValueError(f"--group: '{arguments.group}' is empty for {lacking}.")

    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    classes = np.where(labelled, labels.astype(str), "")
    checks = check_landmarks(data, groups=group, labels=classes, wording="command", **options)
    used, notes = sound_specimens(checks, ids, labelled, labels, arguments.keep_flagged)
    if not labelled.all():
        notes.append(f"Left out, as they have no label: {listed(ids[~labelled].tolist())}.")
    if np.isnan(data.coords[used]).any():
        rows = np.flatnonzero(used)
        with naming(ids[rows].tolist()):
            imputer = clone(plan.imputer).fit(data.coords[rows])
        for fault in imputer._complete(data.coords[rows])[1]:
            used[rows[fault.index]] = False
            notes.append(f"Left out: {fault.named(ids[rows])}")
        notes.append("Missing landmarks are estimated from the training specimens of each fold.")
    relatives = None if group is None else group[used]
    groups, grouped_notes = _relate(
        data.coords[used], ids[used], labels[used], relatives, arguments
    )
    try:
        notes += plan.notes + grouped_notes + _check_classes(labels[used], groups, arguments.label)
    except ValueError as error:
        raise ValueError(" ".join([str(error), *grouped_notes])) from None
    reference = checks.reference
    if not used.all():
        reference = check_landmarks(
            data.coords[used], groups=relatives, labels=labels[used], **options
        ).reference
    return Study(
        data.coords[used], ids[used].tolist(), labels[used], groups, checks, reference, notes
    )
