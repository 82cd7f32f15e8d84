"""``kendall-ext classify``."""

import warnings
from argparse import Namespace
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import clone

from .._selection.classifiers import Fitted, Method
from .._selection.evaluation import Evaluation, cross_validate
from .._support.progress import task
from .._support.spelling import landmark_names
from .clips import CLIP_OPTIONS
from .files import check_outputs, naming
from .reading import input_name
from .scores import Table, class_table, confusion_table, summary_table
from .study import Study, prepare
from .terminal import print_table, printable
from .weights import FLAGS, advice, in_use

_MOST_FINDINGS = 20


def _introduce(title: str, study: Study) -> None:
    print(printable(f"{title}: {study.layout}"))
    findings = [f"{finding.kind}: {finding.message}" for finding in study.checks or ()]
    if len(findings) > _MOST_FINDINGS:
        findings[_MOST_FINDINGS:] = [f"… and {len(findings) - _MOST_FINDINGS} more findings."]
    if study.checks is not None and not findings:
        findings = ["The checks found no faults."]
    for line in [*findings, *study.notes]:
        print(f"  {printable(line)}", flush=True)


def _tables(study: Study, evaluation: Evaluation, arguments: Namespace) -> dict[str, Table]:
    by_group = f", keeping each {arguments.group} together" if arguments.group else ""
    method = (
        f"Nested {len(evaluation.folds)}-fold cross-validation{by_group}. "
        "Precision, recall and F1 are means over the classes."
    )
    return {
        method: summary_table(study.labels, evaluation, arguments.model),
        "By class": class_table(study.labels, evaluation.predicted),
        "Confusion matrix: true class by row, predicted by column": confusion_table(
            study.labels, evaluation.predicted
        ),
    }


def _choices(method: Method, fitted: Fitted) -> list[str]:
    """What the final model chose where the user left it open."""
    chosen = [
        f"{flag} {in_use(fitted.classifier, name):.3g}"
        for name, flag in FLAGS.items()
        if method.weights.get(name) == "auto"
    ]
    return [f"On all specimens, the data chose {' and '.join(chosen)}."] if chosen else []


def _save(fitted: Fitted, study: Study, arguments: Namespace) -> None:
    from .._storage import save  # It loads more of scikit-learn than the rest needs.

    imputer = None
    if not fitted.takes_gaps:
        shapes = fitted.stacker.transform(study.specimens) if fitted.stacker else study.specimens
        imputer = fitted.imputer or clone(study.method.imputer).fit(shapes)
    metadata: dict[str, Any] = {
        "label": arguments.label,
        "landmark_names": study.landmark_names,
        "reference": study.reference(),
        "imputer": imputer,
        "curves": study.source.curve_indices,
        "curve_points": arguments.curve_points,
        "outlines": study.matchers,
    }
    if fitted.stacker:
        metadata |= {name: getattr(arguments, name) for name in CLIP_OPTIONS}
    save(fitted.model, arguments.save, metadata=metadata)


def run(arguments: Namespace) -> int:
    check_outputs(
        [arguments.save, arguments.report],
        [*arguments.files, arguments.labels, arguments.pairs, *(arguments.curves or ())],
    )
    if arguments.report:
        from .report import write_report  # Now, so that a missing matplotlib wastes no work.
    study = prepare(arguments)
    title = f"{arguments.label} from {input_name(arguments)}"
    _introduce(title, study)

    given, remarks = (study.specimens, study.labels, study.groups), list[str]()

    def advise(method: Method) -> None:
        with suppress(ValueError):  # Data too few to advise on may still be classified.
            remarks.extend(advice(method.advise(*given), arguments.model))

    with landmark_names(study.source.landmark_names), naming(study.ids), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(The s|S)liding")  # `try_sliding` has made it a note.
        evaluation = cross_validate(study.method, *given, beside=[advise])
        if arguments.save or arguments.report:
            with task("Fitting to all specimens"):
                fitted = study.method.fit(*given, np.arange(len(study.ids)))
            remarks += _choices(study.method, fitted)

    tables = _tables(study, evaluation, arguments)
    for heading, table in tables.items():
        print(f"\n{printable(heading)}")
        print_table(table)
    for remark in remarks:
        print(f"\n{printable(remark)}")
    study.notes += remarks
    if arguments.save:
        with task("Saving"):
            _save(fitted, study, arguments)
        print(printable(f"Saved the model as {arguments.save}."))
    if arguments.report:
        with task("Drawing the report"):
            write_report(arguments.report, title, tables, study, evaluation.predicted, fitted)
        print(printable(f"Wrote the report to {arguments.report}."))
    return 0
