"""Which specimens the checks keep out of a study."""

import numpy as np
from numpy.typing import NDArray

from .._estimator.labels import Labels
from .._screening.findings import CheckReport
from .files import NEVER_USABLE
from .terminal import listed

_MOST_LEFT_OUT = 0.1  # Or two specimens, if that is more.


def sound_specimens(
    checks: CheckReport,
    ids: Labels,
    labelled: NDArray[np.bool_],
    labels: Labels,
    keep_flagged: bool,
) -> tuple[NDArray[np.bool_], list[str]]:
    """The labelled specimens without a grave finding, and a note on the others.

    Raises
    ------
    ValueError
        If that would leave out many, or a whole class.
    """
    faulty = np.zeros(len(ids), bool)
    for finding in checks:
        excused = keep_flagged and finding.kind not in NEVER_USABLE
        faulty[finding.index] |= finding.grave and not excused and labelled[finding.index]
    used = labelled & ~faulty
    names = listed(ids[faulty].tolist())
    too_many = faulty.sum() > max(2, _MOST_LEFT_OUT * labelled.sum())
    if too_many or set(labels[faulty]) - set(labels[used]):
        kinds = listed(list(dict.fromkeys(f.kind for f in checks if f.grave)))
        raise ValueError(
            f"{faulty.sum()} specimens fail the checks ({kinds}), too many to leave out: "
            f"{names}. See 'kendall-ext check', then mend them or use --allow-reflection or "
            "--keep-flagged."
        )

    notes = []
    if faulty.any():
        notes.append(f"Left out, as they fail the checks (--keep-flagged uses them): {names}.")
    return used, notes
