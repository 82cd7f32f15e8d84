"""``kendall-ext check``."""

from argparse import Namespace

from .._screening.checks import check_landmarks
from .reading import input_name, read_input
from .terminal import printable


def run(arguments: Namespace) -> int:
    data = read_input(arguments)
    report = check_landmarks(
        data, allow_reflection=arguments.allow_reflection, n_jobs=arguments.n_jobs
    )
    n, k, m = data.coords.shape
    print(printable(f"{input_name(arguments)}: {n} specimens, {k} landmarks in {m}-D"))
    for finding in report:
        print(printable(f"  {finding.kind}: {finding.message}"))
    counts = ", ".join(f"{count} {kind}" for kind, count in report.counts.items())
    print(f"Found {counts or 'no faults'}.")
    return int(any(finding.grave for finding in report))
