"""``kendall-ext predict``."""

import sys
from argparse import Namespace
from collections import Counter
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._screening.checks import check_landmarks
from .._screening.findings import CheckReport
from .._screening.imputer import LandmarkImputer
from .._geometry.shapes import centroid_size
from .._storage import load_with_metadata
from ..io import Landmarks, compare_names, write_table
from .files import check_outputs, naming, too_incomplete
from .reading import input_name, read_input
from .terminal import listed, tell

# Checks miss some faulty specimens, so a file with this many is not trusted at all.
_MOST_FAULTY = 0.25
_MOST_UNUSUAL = 0.75
_FEWEST_TO_JUDGE_UNUSUAL = 2
_SIZE_MARGIN = 2.0  # Beyond the training sizes by this factor, the unit is likelier another.


def _stages(model: Any) -> list[Any]:
    """The estimators of ours that a shape passes through. The last makes the decisions."""
    if hasattr(model, "steps"):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [stage for step in steps for stage in _stages(step)]
    if hasattr(model, "calibrated_classifiers_"):
        return _stages(model.calibrated_classifiers_[0].estimator)
    return [model]


def _shapes_within(model: Any) -> Floats | None:
    return getattr(model, "support_vectors_", getattr(model, "shapes_", None))


def _describe_training(model: Any, path: str) -> dict[str, Any]:
    """What `classify --save` records, from the shapes within a model that Python saved."""
    shapes = _shapes_within(model)
    if shapes is None or not hasattr(model, "predict"):
        raise ValueError(f"{path} holds a {type(model).__name__}, which does not label shapes.")
    options = {"allow_reflection": model.allow_reflection}
    return {
        "reference": check_landmarks(shapes, **options).reference,
        "imputer": LandmarkImputer(**options).fit(shapes),
    }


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


def _refuse_a_faulty_file(checks: CheckReport, n: int, name: str) -> None:
    wrong = checks.of_kind("mirrored", "swapped", "mismatched")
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
        "outlier": "are unlike the training data; are the landmarks the same, in the same order?",
    }.get(kind, "have their landmarks in another order than the training data.")
    ids = list(dict.fromkeys(finding.id for finding in blamed))
    raise ValueError(
        f"{name} is refused: {len(ids)} of {n} specimens ({listed(ids)}) {cause} "
        "--keep-flagged labels them anyway."
    )


def _refuse_another_unit(shapes: Floats, name: str, earlier: list[Any], model: Any) -> None:
    known = _shapes_within(model)
    if known is None or not getattr(model, "size_weight", 0):
        return
    for stage in earlier:
        shapes = stage.transform(shapes)
    sizes, usual = (
        centroid_size(x.reshape(-1, *known.shape[1:]), n_dim=model.n_dim_) for x in (shapes, known)
    )
    size, low, high = np.median(sizes), usual.min(), usual.max()
    if not low / _SIZE_MARGIN <= size <= high * _SIZE_MARGIN:
        raise ValueError(
            f"{name} is refused: the model uses size, and knows sizes of {low:.3g} to {high:.3g}, "
            f"but these are about {size:.3g}; is the unit the same? --keep-flagged labels them "
            "anyway."
        )


def run(arguments: Namespace) -> int:
    check_outputs([arguments.output], [*arguments.files, arguments.model])
    model, training = load_with_metadata(arguments.model)
    *earlier, core = _stages(model)
    if not isinstance(training.get("imputer"), LandmarkImputer) or "reference" not in training:
        training = {**training, **_describe_training(core, arguments.model)}
    core.n_jobs = arguments.n_jobs
    data, name = read_input(arguments), input_name(arguments)
    _refuse_another_layout(data, name, core, training)
    checks = check_landmarks(
        data,
        reference=training["reference"],
        allow_reflection=core.allow_reflection,
        n_jobs=arguments.n_jobs,
    )
    n = len(data)
    if not arguments.keep_flagged:
        _refuse_a_faulty_file(checks, n, name)

    notes: list[list[str]] = [[] for _ in range(n)]
    usable = np.ones(n, bool)
    for finding in checks:
        notes[finding.index].append(finding.kind)
        if finding.kind == "degenerate" or (finding.grave and not arguments.keep_flagged):
            usable[finding.index] = False
            tell(f"not labelled: {finding.message}")
        elif finding.kind == "outlier":
            tell(f"warning: {finding.message}")
    for index, reason in too_incomplete(
        training["imputer"], data.coords, data.ids.tolist()
    ).items():
        if usable[index]:
            usable[index] = False
            tell(f"not labelled: {reason}")
    if not usable.any():
        raise ValueError(f"{name} has no specimen that can be labelled.")

    with naming(data.ids[usable].tolist()):
        shapes = training["imputer"].transform(data.coords[usable])
        if not arguments.keep_flagged:
            _refuse_another_unit(shapes, name, earlier, core)
        answers = {"predicted": model.predict(shapes)}
        if hasattr(model, "predict_proba"):
            answers["probability"] = model.predict_proba(shapes).max(axis=1).round(4)
    columns: dict[str, Any] = {"id": data.ids}
    for heading, values in answers.items():
        if values.ndim != 1:
            raise ValueError(f"{arguments.model} predicts several numbers; use it from Python.")
        columns[heading] = np.full(n, "", object)
        columns[heading][usable] = values
    columns["note"] = [" ".join(kinds) for kinds in notes]
    write_table(arguments.output or sys.stdout, columns)
    return int(not usable.all())
