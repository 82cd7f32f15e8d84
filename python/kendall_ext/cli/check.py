"""``kendall-ext check``."""

from argparse import Namespace

import numpy as np

from .._screening.checks import check_landmarks
from .._support.progress import task
from .columns import column
from .reading import input_name, read_input
from .terminal import printable


def run(arguments: Namespace) -> int:
    data = read_input(arguments)
    labels = None
    if arguments.label is not None:
        values, labelled = column(data, arguments.label, "--label")
        labels = np.where(labelled, values.astype(str), "")
    options = {"allow_reflection": arguments.allow_reflection, "n_jobs": arguments.n_jobs}
    with task("Checking"):
        report = check_landmarks(data, labels=labels, wording="command", **options)
    n, k, m = data.coords.shape
    print(printable(f"{input_name(arguments)}: {n} specimens, {k} landmarks in {m}-D"))
    for finding in report:
        print(printable(f"  {finding.kind}: {finding.message}"))
    counts = ", ".join(f"{count} {kind}" for kind, count in report.counts.items())
    print(f"Found {counts or 'no faults'}.")
    return int(any(finding.grave for finding in report))
