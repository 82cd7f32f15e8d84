"""From the files to the specimens that are analysed: reading, checks, gaps and sliding.

The script is left with ``data``, the sound specimens, and ``X``, their complete coordinates.
"""

from argparse import Namespace
from collections import Counter
from copy import copy
from pathlib import Path

import numpy as np

from ..._screening.findings import CheckReport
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
from .selection import keep, note_left_out, select
from .study import Study

_MOST_FINDINGS = 5  # Of one kind, so that many of a mild kind hide none of another.


def read(script: Script, arguments: Namespace) -> tuple[Landmarks, dict[int, int]]:
    """The files' content, and the place in ``data`` of each landmark that is kept."""
    script.comment("Read")
    options = reading_options(arguments)
    if "labels" in options:
        options["labels"] = Path(options["labels"])
    files = [Path(file) for file in arguments.files]
    data: Landmarks = script.run("data = ke.read_landmarks({}, {})", files, Keywords(options))
    if not isinstance(data, Landmarks):
        raise ValueError("analyze takes specimens, not clips.")
    dropped = landmarks_to_drop(data, arguments.drop_landmarks) if arguments.drop_landmarks else []
    if dropped:
        script.run("data = data.drop(landmarks={})", dropped)
    kept = sorted(set(range(data.shape[1])) - set(dropped))
    return data, {old: new for new, old in enumerate(kept)}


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


def _tell_findings(study: Study, checks: CheckReport) -> None:
    account, data = study.account, study.data
    kinds: dict[str, list[str]] = {}
    for finding in checks:
        kinds.setdefault(finding.kind, []).append(f"{finding.kind}: {finding.message}")
    if repeats := kinds.pop("repeated_id", None):
        account.say(f"{len(repeats)} specimens have the id of an earlier one.")
    for kind, lines in kinds.items():
        if (more := len(lines) - _MOST_FINDINGS) > 1:
            lines[_MOST_FINDINGS:] = [f"{kind}: {more} more, which --output saves."]
        account.items(lines)
    if not len(checks):
        account.say("The checks found no faults.")
        return
    fields = {name: [getattr(f, name) for f in checks] for name in ("id", "kind", "grave")}
    account.table("checks", fields | {"message": [f.message for f in checks]}, is_shown=False)
    copies = [(f.index, f.other) for f in checks if f.kind == "duplicate"]
    for name in study.design.factors:
        if odd := [data.ids[i] for i, j in copies if data.table[name][i] != data.table[name][j]]:
            account.warn(
                f"Some specimens have the shape of one with another {name}, so their coordinates "
                f"may have been copied by mistake: {listed(odd)}. --exclude leaves them out."
            )
            break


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
    _tell_findings(study, checks)
    ids, complete = np.asarray(data.ids, dtype=object), design.is_complete
    used = sound_specimens(checks, ids, complete, classes, study.arguments.keep_flagged)[0]
    note_left_out(study, complete & ~used, "they fail the checks (--keep-flagged uses them)")
    lacking = [name for name in design.needed if not column(data, name, "--formula")[1].all()]
    note_left_out(study, ~complete, f"they lack a value of {' or '.join(lacking)}")
    if outliers := [ids[f.index] for f in checks if f.kind == "outlier" and used[f.index]]:
        account.say(f"Outliers are kept, unless --exclude names them: {listed(outliers)}.")
    if rescaled := [ids[f.index] for f in checks if f.kind == "rescaled" and used[f.index]]:
        study.size_fault = f"some specimens seem to be in another unit ({listed(rescaled)})"
    if data.scale is not None and np.isnan(data.scale).any() and not np.isnan(data.scale).all():
        study.size_fault = "only some specimens have a SCALE, so sizes are in pixels"
    keep(study, used)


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
        study.left_out.append((study.data.ids[index], "they have too few landmarks"))
    keep(study, ~np.isin(np.arange(len(study.data)), list(refused)))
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
        for step in (select, _match_outlines, _screen, _estimate_gaps, _slide):
            with naming(study.data.ids.tolist()):
                step(study)
    if study.left_out:
        ids, reasons = zip(*study.left_out, strict=True)
        study.account.table("left out", {"id": ids, "reason": reasons}, is_shown=False)
        counts = (f"{count} as {reason}" for reason, count in Counter(reasons).items())
        study.account.methods.insert(0, f"Specimens were left out: {'; '.join(counts)}.")
