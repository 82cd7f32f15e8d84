"""Chooses the specimens that `classify` uses, and those that it must hold out together."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from .._clips.inputs import as_objects
from .._estimator.labels import Labels
from .._geometry.replicates import encode, known_groups, relate
from .._screening.checks import check_landmarks
from .._screening.findings import CheckReport
from .._selection.classifiers import Method
from .._support.arrays import Floats, Indices, Mask
from .._support.parameters import as_equivalence, threads
from .._support.progress import task
from .._support.spelling import landmark_names
from ..io import Landmarks
from .clips import new_stacker, read_clips, refuse_clip_options, refuse_varying, stack_each
from .columns import column
from .files import naming
from .reading import read_input
from .soundness import sound_specimens
from .starts import Matchers, match_starts
from .structure import Preparation, preparation, try_sliding
from .terminal import listed
from .weights import given_weights

FEWEST_PER_CLASS = 3  # One each for the outer test, the inner test and training.


@dataclass
class Study:
    """The specimens that are used, and how they are classified."""

    specimens: NDArray[Any]  # Shapes, or clips as objects.
    ids: list[str]
    labels: Labels
    groups: Indices  # Each specimen has its own, unless it must be held out with others.
    method: Method
    source: Landmarks  # What was read. Clips are stacked as they were recorded.
    landmark_names: tuple[str, ...] | None  # The file's.
    layout: str  # The numbers of specimens, landmarks and classes, as a sentence.
    checks: CheckReport | None  # Clips have none.
    reference: Callable[[], dict[str, Any] | None]  # Gives what new specimens are compared with.
    notes: list[str]  # What the reader of the result must know.
    matchers: Matchers = field(default_factory=list)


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


def _labels_and_groups(data: Landmarks, arguments: Namespace) -> tuple[Labels, Mask, Labels | None]:
    """The classes, which specimens have one, and the column of --group."""
    labels, labelled = column(data, arguments.label, "--label")
    if arguments.group is None:
        return labels, labelled, None
    group, grouped = column(data, arguments.group, "--group")
    if (labelled & ~grouped).any():
        lacking = listed(data.ids[labelled & ~grouped].tolist())
        raise ValueError(f"--group: '{arguments.group}' is empty for {lacking}.")
    return labels, labelled, group


def _choose(
    data: Landmarks, method: Method, plan_notes: list[str], arguments: Namespace
) -> tuple[Study, Mask]:
    """The study of these shapes, and which of them it uses."""
    labels, labelled, group = _labels_and_groups(data, arguments)
    ids, options = np.asarray(data.ids, dtype=object), method.options
    checks, used, notes = None, labelled.copy(), list[str]()
    if method.stacker is None:  # The checks know the faults of single poses, not of movements.
        classes = np.where(labelled, labels.astype(str), "")
        checks = check_landmarks(data, groups=group, labels=classes, wording="command", **options)
        used, notes = sound_specimens(checks, ids, labelled, labels, arguments.keep_flagged)
    if not labelled.all():
        notes.append(f"Left out, as they have no label: {listed(ids[~labelled].tolist())}.")
    if np.isnan(data.coords[used]).any():
        rows = np.flatnonzero(used)
        with naming(ids[rows].tolist()):
            imputer = clone(method.imputer).fit(data.coords[rows])
        for fault in imputer._complete(data.coords[rows])[1]:
            used[rows[fault.index]] = False
            notes.append(f"Left out: {fault.named(ids[rows])}")
        notes.append("Missing landmarks are estimated from the training specimens of each fold.")
    shapes, ids, labels = data.coords[used], ids[used], labels[used]
    relatives = None if group is None else group[used]
    groups, grouped_notes = _relate(shapes, ids, labels, relatives, arguments)
    try:
        notes += plan_notes + grouped_notes + _check_classes(labels, groups, arguments.label)
    except ValueError as error:
        raise ValueError(" ".join([str(error), *grouped_notes])) from None

    def reference() -> dict[str, Any] | None:
        if checks is None or used.all():
            return None if checks is None else checks.reference
        return check_landmarks(shapes, groups=relatives, labels=labels, **options).reference

    n, k, m = shapes.shape
    study = Study(
        specimens=shapes,
        ids=ids.tolist(),
        labels=labels,
        groups=groups,
        method=method,
        source=data,
        landmark_names=data.landmark_names,
        layout=f"{n} specimens, {k} landmarks in {m}-D, {len(set(labels))} classes.",
        checks=checks,
        reference=reference,
        notes=notes,
    )
    return study, used


def _method(plan: Preparation, data: Landmarks, arguments: Namespace, stacker: Any) -> Method:
    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    weights = given_weights(arguments, data.shape[2])
    return Method(arguments.model, options, plan.imputer, plan.steps, stacker, weights)


def _of_shapes(arguments: Namespace) -> Study:
    refuse_clip_options(arguments)
    data = read_input(arguments)
    plan = preparation(data, arguments)
    method = _method(plan, data, arguments, None)
    with task("Checking"), landmark_names(data.landmark_names), naming(data.ids.tolist()):
        matchers, notes = match_starts(data, arguments)
        study = _choose(data, method, notes + plan.notes, arguments)[0]
        study.notes += try_sliding(plan, study.specimens, study.ids, bool(data.curves))
    study.matchers = matchers
    return study


def _of_clips(arguments: Namespace) -> Study:
    stacker, clips = new_stacker(arguments), read_clips(arguments)
    refuse_varying(clips, arguments.label, "--label")
    refuse_varying(clips, arguments.group, "--group")
    data, rows, refused = stack_each(clone(stacker).fit_transform, clips)
    notes = [f"Left out: specimen {clips.ids[i]} {why}" for i, why in sorted(refused.items())]
    method = _method(preparation(data, arguments), data, arguments, stacker)
    with task("Checking"), landmark_names(data.landmark_names), naming(data.ids.tolist()):
        study, used = _choose(data, method, notes, arguments)
    study.specimens, study.landmark_names = (
        as_objects(clips.coords)[rows[used]],
        clips.landmark_names,
    )
    lengths, (_, k, m) = [len(clip) for clip in study.specimens], clips.frames.shape
    study.layout = (
        f"{len(lengths)} clips of {min(lengths)} to {max(lengths)} frames, {k} landmarks in "
        f"{m}-D, {len(set(study.labels))} classes."
    )
    return study


def prepare(arguments: Namespace) -> Study:
    """Reads and checks the input."""
    return _of_clips(arguments) if arguments.clip_column else _of_shapes(arguments)
