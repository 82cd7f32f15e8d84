"""From the files to the specimens that are analysed: reading, checks, gaps and sliding.

The script is left with ``data``, the sound specimens, and ``X``, their complete coordinates.
"""

from argparse import Namespace
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from ..._support.spelling import landmark_names
from ...io import Landmarks
from ..columns import column
from ..files import naming
from ..reading import landmarks_to_drop, reading_options
from ..refusals import each_that_can
from ..soundness import sound_specimens
from ..starts import match_starts
from ..structure import sliding_advice
from ..terminal import listed
from .script import Keywords, Name, Script
from .study import Study

_MOST_FINDINGS = 20
_FEWEST_SPECIMENS = 3  # Fewer have one mode of variation at most.


def read(script: Script, arguments: Namespace) -> Landmarks:
    script.comment("Read")
    options = reading_options(arguments)
    if "labels" in options:
        options["labels"] = Path(options["labels"])
    files = [Path(file) for file in arguments.files]
    data: Landmarks = script.run("data = ke.read_landmarks({}, {})", files, Keywords(options))
    if not isinstance(data, Landmarks):
        raise ValueError("analyze takes specimens, not clips.")
    if arguments.drop_landmarks:
        dropped = landmarks_to_drop(data, arguments.drop_landmarks)
        data = script.run("data = data.drop(landmarks={})", dropped)
    return data


def _match_outlines(study: Study) -> None:
    matchers, notes = match_starts(copy(study.data), study.arguments)
    for landmarks in (outline["landmarks"] for outline in matchers):
        study.script.run("rows, traces = data.traces({})", landmarks)
        study.script.run(
            "data.coords[np.ix_(rows, {})] = ke.OutlineLandmarks({}, {}).fit_transform(traces)",
            landmarks,
            len(landmarks),
            study.shared,
        )
    for note in notes:
        study.account.say(note)
    if matchers:
        study.account.methods.append("Outlines were started where they best matched their mean.")


def _keep(study: Study, used: Any) -> None:
    if used.sum() < _FEWEST_SPECIMENS:
        raise ValueError(f"A study needs {_FEWEST_SPECIMENS} specimens, but has {used.sum()}.")
    if not used.all():
        study.script.run("data = data.drop(specimens={})", np.flatnonzero(~used).tolist())


def _screen(study: Study) -> None:
    data, design, account = study.data, study.design, study.account
    study.script.comment("Check")
    classes = np.full(len(data), "")
    labels = None
    if design.factors:
        values, present = column(data, design.factors[-1], "--formula")
        classes = np.where(present, values.astype(str), "")
        labels = study.column(design.factors[-1])
    related = study.role("individual") or study.role("group")
    options = study.shared | {"groups": related, "labels": labels, "wording": "command"}
    checks = study.script.run("checks = ke.check_landmarks(data, {})", options)
    findings = [f"{finding.kind}: {finding.message}" for finding in checks]
    if (more := len(findings) - _MOST_FINDINGS) > 0:
        findings[_MOST_FINDINGS:] = [f"… and {more} more findings, which --output saves."]
    for line in findings or ["The checks found no faults."]:
        account.say(line)
    if findings:
        fields = {name: [getattr(f, name) for f in checks] for name in ("kind", "grave", "message")}
        account.table("checks", fields, is_shown=False)
    ids, complete = np.asarray(data.ids, dtype=object), design.is_complete
    used, notes = sound_specimens(checks, ids, complete, classes, study.arguments.keep_flagged)
    if not complete.all():
        notes.append(
            f"Left out, as they lack a value of {listed(design.needed)}: "
            f"{listed(ids[~complete].tolist(), _MOST_FINDINGS)}."
        )
    for note in notes:
        account.say(note)
    if rescaled := [ids[f.index] for f in checks if f.kind == "rescaled" and used[f.index]]:
        study.size_fault = f"some specimens seem to be in another unit ({listed(rescaled)})"
    if data.scale is not None and np.isnan(data.scale).any() and not np.isnan(data.scale).all():
        study.size_fault = "only some specimens have a SCALE, so sizes are in pixels"
    _keep(study, used)


def _estimate_gaps(study: Study) -> None:
    script, plan = study.script, study.plan
    if not np.isnan(study.data.coords).any():
        script.run("X = data.coords")
        return
    options = study.shared | {"pairs": plan.imputer.pairs}
    imputer = script.run("imputer = ke.LandmarkImputer({}).fit(data.coords)", options)
    refused = each_that_can(imputer.transform, study.data.coords)[1]
    for index, reason in sorted(refused.items()):
        study.account.say(f"Left out: specimen {study.data.ids[index]} {reason}")
    _keep(study, ~np.isin(np.arange(len(study.data)), list(refused)))
    script.run("X = imputer.transform(data.coords)")
    gaps = np.isnan(study.data.coords[..., 0])
    count = (
        f"{gaps.sum()} missing landmarks ({gaps.mean():.1%}) of {gaps.any(axis=1).sum()} specimens"
    )
    study.account.say(f"{count} are estimated.")
    mirror = "" if plan.imputer.pairs is None else " and from their mirror images"
    study.account.methods.append(f"{count} were estimated from the other specimens{mirror}.")


def _slide(study: Study) -> None:
    if (plan := study.sliding) is None:
        return
    script = study.script
    script.run("curves, surface = {}, {}", plan.curves, plan.surface)
    options = {"curves": Name("curves"), "surface": Name("surface"), "criterion": plan.criterion}
    script.run("sliding = ke.SlidingLandmarks({})", Keywords(options) | study.shared.values)
    with sliding_advice(study.data.ids.tolist(), bool(study.data.curves)):
        script.run("X = sliding.fit_transform(X)")
    count = len({point for curve in plan.curves for point in curve[1:-1]}.union(plan.surface))
    minimised = "bending energy" if plan.criterion == "bending" else "Procrustes distance"
    study.account.say(f"{count} semilandmarks slide, by {minimised} (--slide none fixes them).")
    study.account.methods.append(f"{count} semilandmarks were slid to minimise {minimised}.")


def prepare(study: Study) -> None:
    with landmark_names(study.data.landmark_names):
        for step in (_match_outlines, _screen, _estimate_gaps, _slide):
            with naming(study.data.ids.tolist()):
                step(study)
