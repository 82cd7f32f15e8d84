"""``kendall-ext predict``."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._estimator.labels import Labels
from .._screening.checks import check_landmarks
from .._screening.findings import CheckReport
from .._storage import load_with_metadata
from .._support.arrays import Floats, Indices, present
from .._support.progress import task
from .._support.spelling import landmark_names
from ..io import Landmarks, compare_names, write_table
from ..io._curves import NoCurvesError
from .clips import CLIP_OPTIONS, read_clips, refuse_clip_options, stack_each
from .files import NEVER_USABLE, check_outputs
from .labelling import Labeller
from .reading import input_name, read_input
from .refusals import each_that_can
from .starts import with_matched_starts
from .terminal import listed, tell
from .weights import in_use

# Checks miss some faulty specimens, so a file with this many is not trusted at all.
_MOST_FAULTY = 0.25
_MOST_UNUSUAL = 0.75
_FEWEST_TO_JUDGE_UNUSUAL = 2
_SIZE_MARGIN = 2.0  # Beyond the training sizes by this factor, the unit is likelier another.
_ATYPICAL = 0.05  # The typicality below which a specimen gets a note.


def _refuse_another_layout(
    data: Landmarks, name: str, model: Any, training: dict[str, Any]
) -> None:
    _, k, m = data.coords.shape
    if (k, m) != (model.n_landmarks_, model.n_dim_):
        raise ValueError(
            f"{name} has {k} landmarks in {m}-D, but the model was trained on "
            f"{model.n_landmarks_} in {model.n_dim_}-D."
        )
    if conflict := compare_names(data.landmark_names, training.get("landmark_names")):
        raise ValueError(f"{name} has its landmarks in another order than the model: {conflict}.")
    curves = training.get("curves")
    if curves and data.curves and data.curve_indices != curves:
        found, known = (listed([len(curve) for curve in c]) for c in (data.curve_indices, curves))
        raise ValueError(f"{name} has curves of {found} points, but the model's have {known}.")


def _read_like(training: dict[str, Any], arguments: Namespace) -> Landmarks:
    """The new specimens. Curves, if they have any, are resampled as the training set's were."""
    stored = training.get("curve_points")
    if stored is None or arguments.curve_points is not None:
        return read_input(arguments)
    try:
        return read_input(Namespace(**vars(arguments) | {"curve_points": stored}))
    except NoCurvesError:
        return read_input(arguments)


def _refuse_a_faulty_file(checks: CheckReport, n: int, name: str) -> None:
    wrong = checks.of_kind("mirrored", "swapped", "mismatched", "displaced")
    unusual = [*wrong, *checks.of_kind("outlier")]
    if len({finding.index for finding in wrong}) >= _MOST_FAULTY * n:
        blamed = list(wrong)
    elif n >= _FEWEST_TO_JUDGE_UNUSUAL and len({f.index for f in unusual}) >= _MOST_UNUSUAL * n:
        blamed = unusual
    else:
        return
    kind = Counter(finding.kind for finding in blamed).most_common(1)[0][0]
    cause = {
        "mirrored": "are mirror images of the training data; is the y axis flipped?",
        "displaced": "have landmarks far from where the training data have them.",
        "outlier": "are unlike the training data; are the landmarks the same, in the same order?",
    }.get(kind, "have their landmarks in another order than the training data.")
    ids = list(dict.fromkeys(finding.id for finding in blamed))
    raise ValueError(
        f"{name} is refused: {len(ids)} of {n} specimens ({listed(ids)}) {cause} "
        "--keep-flagged labels them anyway."
    )


def _sizes(shapes: Floats, example: Floats) -> Floats:
    """Centroid sizes, with missing landmarks making up the share that they do in the example."""
    there = present(shapes)[..., np.newaxis]

    def size_of(points: Floats) -> Floats:
        squares: Floats = np.nansum(
            np.square(points - np.nanmean(points, 1, keepdims=True)), (1, 2)
        )
        return np.sqrt(squares)

    part = size_of(np.where(there, example, np.nan)) / size_of(example[np.newaxis])
    return size_of(np.where(there, shapes, np.nan)) / np.where(part > 0, part, 1)


def _refuse_another_unit(shapes: Floats, name: str, known: Floats) -> None:
    usual = _sizes(known, known[0])
    size = np.median(_sizes(shapes.reshape(-1, *known.shape[1:]), known[0]))
    low, high = usual.min(), usual.max()
    if not low / _SIZE_MARGIN <= size <= high * _SIZE_MARGIN:
        raise ValueError(
            f"{name} is refused: the model uses size, and knows sizes of {low:.3g} to {high:.3g}, "
            f"but these are about {size:.3g}; is the unit the same? --keep-flagged labels them "
            "anyway."
        )


def _screen(
    checks: CheckReport, n: int, keep_flagged: bool, uses_size: bool
) -> tuple[list[list[str]], Indices]:
    """Each specimen's notes, and the specimens that may be labelled."""
    notes: list[list[str]] = [[] for _ in range(n)]
    usable = np.ones(n, bool)
    for finding in checks:
        if finding.kind == "rescaled" and not uses_size:
            continue
        notes[finding.index].append(finding.kind)
        if finding.kind in NEVER_USABLE or (finding.grave and not keep_flagged):
            usable[finding.index] = False
            tell(f"not labelled: {finding.message}")
        elif finding.kind == "outlier":
            tell(f"warning: {finding.message}")
    return notes, np.flatnonzero(usable)


class _Input(NamedTuple):
    """The new specimens."""

    ids: Labels
    notes: list[list[str]]
    rows: Indices  # Those that may be labelled.
    usable: Landmarks  # Their shapes.


def _shapes(labeller: Labeller, training: dict[str, Any], arguments: Namespace) -> _Input:
    if arguments.clip_column:
        raise ValueError(f"{arguments.model} labels single shapes; leave out --clip-column.")
    refuse_clip_options(arguments)
    data, name = _read_like(training, arguments), input_name(arguments)
    _refuse_another_layout(data, name, labeller.core, training)
    if matchers := training.get("outlines"):
        data.coords = with_matched_starts(data, matchers)
    with task("Checking"):
        if "reference" not in training:  # `classify --save` records it, and `save` does not.
            training["reference"] = check_landmarks(labeller.known, **labeller.options).reference
        checks = check_landmarks(
            data, reference=training["reference"], wording="command", **labeller.options
        )
    if not arguments.keep_flagged:
        _refuse_a_faulty_file(checks, len(data), name)
    uses_size = bool(in_use(labeller.core, "size_weight"))
    notes, rows = _screen(checks, len(data), arguments.keep_flagged, uses_size)
    return _Input(data.ids, notes, rows, data[rows])


def _clips(labeller: Labeller, training: dict[str, Any], arguments: Namespace) -> _Input:
    """Clips are told apart as the training set's were, unless the user says how."""
    if arguments.clip_column is None:
        stored = {name: getattr(arguments, name) or training.get(name) for name in CLIP_OPTIONS}
        arguments = Namespace(**vars(arguments) | stored)
    if arguments.clip_column is None:
        raise ValueError(f"{arguments.model} labels clips; give --clip-column.")
    clips = read_clips(arguments)
    _refuse_another_layout(clips.frames, input_name(arguments), labeller.stacker, training)
    assert labeller.stacker is not None
    data, rows, refused = stack_each(labeller.stacker.transform, clips)
    notes: list[list[str]] = [[] for _ in clips.ids]
    for index, reason in sorted(refused.items()):
        notes[index].append("degenerate")
        tell(f"not labelled: specimen {clips.ids[index]} {reason}")
    for index in rows[np.isnan(data.coords).any(axis=(1, 2))]:
        notes[index].append("missing")
    return _Input(clips.ids, notes, rows, data)


def run(arguments: Namespace) -> int:
    check_outputs([arguments.output], [*arguments.files, arguments.model])
    with task("Loading the model"):
        model, training = load_with_metadata(arguments.model)
    labeller = Labeller(model, training.get("imputer"), arguments.model, arguments.n_jobs)
    core, name = labeller.core, input_name(arguments)
    read = _clips if labeller.stacker else _shapes
    ids, notes, rows, usable = read(labeller, training, arguments)
    n = len(ids)

    def apply(
        step: Callable[[Floats], NDArray[Any]], inputs: Floats, rows: Indices
    ) -> tuple[Any, Indices]:
        with task("Labelling"), landmark_names(usable.landmark_names):
            results, refused = each_that_can(step, inputs)
        for position, reason in sorted(refused.items()):
            tell(f"not labelled: specimen {ids[rows[position]]} {reason}")
        if not results:
            raise ValueError(f"{name} has no specimen that can be labelled.")
        return np.concatenate(results), np.delete(rows, list(refused))

    shapes, rows = apply(labeller.prepare, usable.coords, rows)
    answers, labelled = apply(labeller.answer, shapes, rows)
    if in_use(core, "size_weight") and not arguments.keep_flagged:
        _refuse_another_unit(shapes[np.isin(rows, labelled)], name, labeller.known)

    columns: dict[str, Any] = {"id": ids}
    for heading in answers.dtype.names:
        columns[heading] = np.full(n, "", object)
        columns[heading][labelled] = answers[heading]
    if "typicality" in columns:
        for index in labelled[answers["typicality"] < _ATYPICAL]:
            notes[index].append("atypical")
    elif hasattr(core, "typicality_") and core.typicality_ is None:
        tell(f"warning: {arguments.model} is too old to tell shapes of no known class; refit it.")
    columns["note"] = [" ".join(kinds) for kinds in notes]
    write_table(arguments.output or sys.stdout, columns)
    return int(len(labelled) < n)
