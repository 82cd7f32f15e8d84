"""``kendall-ext classify``."""

import sys
import warnings
from argparse import Namespace

import numpy as np

from .._selection.classifiers import fit_classifier
from .._selection.evaluation import cross_validate
from .._storage import save
from .._support.spelling import landmark_names
from .files import check_outputs, naming
from .reading import input_name, read_input
from .scores import class_table, confusion_table, summary_table
from .starts import match_starts
from .structure import preparation, try_sliding
from .study import prepare
from .terminal import print_table, printable

_MOST_FINDINGS = 20


def run(arguments: Namespace) -> int:
    check_outputs(
        [arguments.save, arguments.report],
        [*arguments.files, arguments.labels, arguments.pairs, *(arguments.curves or ())],
    )
    if arguments.report:
        from .report import write_report  # Now, so that a missing matplotlib wastes no work.
    data = read_input(arguments)
    plan = preparation(data, arguments)
    with landmark_names(data.landmark_names), naming(data.ids.tolist()):
        matchers, notes = match_starts(data, arguments)
        plan.notes[:0] = notes
        study = prepare(data, plan, arguments)
        study.notes += try_sliding(plan, study.shapes, study.ids, bool(data.curves))
    n, k, m = study.shapes.shape
    title = f"{arguments.label} from {input_name(arguments)}"
    layout = f"{n} specimens, {k} landmarks in {m}-D, {len(set(study.labels))} classes."
    print(printable(f"{title}: {layout}"))
    findings = [f"{finding.kind}: {finding.message}" for finding in study.checks]
    if len(findings) > _MOST_FINDINGS:
        findings[_MOST_FINDINGS:] = [f"… and {len(findings) - _MOST_FINDINGS} more findings."]
    for line in [*(findings or ["The checks found no faults."]), *study.notes]:
        print(f"  {printable(line)}", flush=True)

    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    with landmark_names(data.landmark_names), naming(study.ids), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(The s|S)liding")  # `try_sliding` has made it a note.
        given = study.labels, study.groups
        evaluation = cross_validate(
            arguments.model,
            study.shapes,
            *given,
            plan.imputer,
            plan.steps,
            options,
            sys.stderr.isatty(),
        )
        if arguments.save or arguments.report:
            complete = plan.imputer.fit(study.shapes).transform(study.shapes)
            model = fit_classifier(
                arguments.model, complete, *given, np.arange(n), plan.steps, options
            )
    predicted = evaluation.predicted

    by_group = f", keeping each {arguments.group} together" if arguments.group else ""
    method = (
        f"Nested {len(evaluation.folds)}-fold cross-validation{by_group}. "
        "Precision, recall and F1 are means over the classes."
    )
    tables = {
        method: summary_table(study.labels, evaluation, arguments.model),
        "By class": class_table(study.labels, predicted),
        "Confusion matrix: true class by row, predicted by column": confusion_table(
            study.labels, predicted
        ),
    }
    for heading, table in tables.items():
        print(f"\n{printable(heading)}")
        print_table(table)

    if arguments.save:
        metadata = {
            "label": arguments.label,
            "landmark_names": data.landmark_names,
            "reference": study.reference,
            # The other classifiers answer from the landmarks that are there.
            "imputer": plan.imputer if plan.steps or arguments.model == "svm" else None,
            "curves": data.curve_indices,
            "curve_points": arguments.curve_points,
            "outlines": matchers,
        }
        save(model, arguments.save, metadata=metadata)
        print(printable(f"Saved the model as {arguments.save}."))
    if arguments.report:
        if plan.steps:  # The figures show what the classifier sees.
            complete, model = model[:-1].transform(complete), model[-1]
        write_report(
            arguments.report, title, layout, tables, study, complete, predicted, model, data
        )
        print(printable(f"Wrote the report to {arguments.report}."))
    return 0
