"""Finds the faults that show only beside other specimens, and makes the reference."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats, Indices, Mask, present
from .diagnosis import Diagnosis, diagnose
from .displacement import find_displacements, find_stranded
from .entries import first_copies, flattened, has_shape
from .fragments import excuse_fragments
from .learning import N_EXEMPLARS, learn, robust_mean
from .linkage import learn_links, swaps_by_links
from .matching import Matcher, exchange, mirror
from .recorder import Recorder
from .reference import Peers, Reference
from .sampling import Design, sample
from .units import find_batch, find_other_units, log_sizes, truly_of_another_size
from .volumes import turned_inside_out

# Outliers join the stored exemplars, so that a rare class passes later. This makes 256 in all.
_MOST_STORED_OUTLIERS = 56


class Specimens(NamedTuple):
    """Those that are still to be judged."""

    shapes: Floats
    rows: Indices  # Their positions in X.

    def where(self, kept: Mask) -> "Specimens":
        return self if kept.all() else Specimens(self.shapes[kept], self.rows[kept])

    def without(self, landmarks: Mask) -> "Specimens":
        """With gaps at these landmarks, and less the specimens that then have no shape."""
        if not landmarks.any():
            return self
        shapes = np.where(landmarks[..., None], np.nan, self.shapes)
        return Specimens(shapes, self.rows).where(has_shape(shapes))


@dataclass
class Comparison:
    """One run of the checks, against `known` or else within the data."""

    known: Reference | None
    design: Design  # For all of X.
    reflect: bool
    matcher: Matcher
    recorder: Recorder

    @property
    def is_current(self) -> bool:
        """False for a reference that was stored without links. It keeps giving the answers that it
        gave, so the tests that came with them do not apply."""
        return self.known is None or self.known.links is not None

    def run(self, specimens: Specimens, coded: Mask, origins: Indices) -> Reference | None:
        """Record the findings and return the reference. `coded` is for these specimens."""
        # A landmark that is named as coded or displaced is then set aside, so that it is not
        # reported again as something else. The first format's answers are those with it in place.
        set_aside = self.known is None or not self.known.first_format
        if set_aside:
            specimens = specimens.without(coded)
        if not len(specimens.rows):
            return self.known
        k = specimens.shapes.shape[1]
        if self.known is None:
            some = sample(np.arange(len(specimens.rows)), N_EXEMPLARS)
            mean = robust_mean(specimens.shapes[some], self.matcher)
            landmarks = np.flatnonzero(present(mean))
            mean = mean[landmarks]
        else:
            mean, landmarks = self.known.mean, self.known.landmarks
        if len(landmarks) < k:
            specimens = Specimens(specimens.shapes.take(landmarks, axis=1), specimens.rows)

        exemplars = None if self.known is None else self.known.exemplars
        labels = self.design.labels[specimens.rows]
        gross, slight = find_displacements(specimens.shapes, mean, exemplars, labels, self.matcher)
        if self.is_current:
            stranded = find_stranded(specimens.shapes, mean, self.matcher)
            gross = np.where(gross.any(axis=1, keepdims=True), gross, stranded)
        spoilt = specimens.rows[:0]
        if not set_aside:
            gross &= ~coded[:, landmarks]
            spoilt = specimens.rows[gross.any(axis=1) | coded.any(axis=1)]
        for at in np.flatnonzero(gross.any(axis=1)):
            self.recorder.displaced(
                specimens.rows[at], landmarks[gross[at]], specimens.shapes[at, gross[at]], origins
            )
        doubtful = specimens.rows[slight]
        if set_aside:
            specimens = specimens.without(gross)
        specimens, original = self._distinct(specimens, mean)
        if not len(specimens.rows):
            return self.known

        eligible = original & ~np.isin(specimens.rows, doubtful)
        specimens, links = self._unswapped(specimens, eligible, landmarks)
        shapes, rows = specimens
        if self.known is None:
            learnt = learn(shapes, eligible, self.design.take(rows), mean, self.matcher)
            reference = Reference(
                landmarks,
                k,
                learnt.mean,
                learnt.exemplars,
                learnt.typical,
                learnt.limit,
                np.empty(0),
                origins,
                links,
            )
            fit, peers = learnt.fit, learnt.peers
        else:
            reference, peers = self.known, Peers.none(len(rows), len(self.known.exemplars))
            fit = self.matcher.nearest(shapes, mean, reference.exemplars, peers.self_index)
        diagnosis = diagnose(shapes, fit, peers, reference, self.reflect, self.matcher)
        diagnosis = excuse_fragments(
            shapes, diagnosis, peers.self_index, reference, self.reflect, self.matcher
        )
        if self.is_current and not self.reflect:
            inverted = turned_inside_out(shapes, reference, self.matcher)
            inverted[list(diagnosis.outliers)] = False  # Those have had the test by distance.
            diagnosis.mirrored[inverted & (diagnosis.swaps[:, 0] < 0)] = True
        self._record(rows, diagnosis, reference)
        sizes = self._sound_sizes(specimens, spoilt, diagnosis, reference)
        if self.known is not None:
            return self.known
        kept = self._exemplars_to_store(shapes, peers, diagnosis, reference)
        return replace(reference, exemplars=kept, log_sizes=sizes)

    def _distinct(self, specimens: Specimens, mean: Floats) -> tuple[Specimens, Mask]:
        """Record flat specimens and copies. Returns all but the flat, and which are no copies."""
        shapes, rows = specimens
        if not len(rows):
            return specimens, np.zeros(0, bool)
        observed = present(shapes)
        posed = self.matcher.fit(shapes, mean, reflect=False)
        unfitted = np.isnan(posed.distance)
        flat = flattened(posed.aligned, mean) & observed.all(axis=1)
        for at in np.flatnonzero(unfitted):
            self.recorder.add("degenerate", rows[at], "has no shape to compare")
        for at in np.flatnonzero(flat & ~unfitted):
            self.recorder.add("degenerate", rows[at], "is flat or collinear, unlike the rest")
        first = first_copies(posed.aligned, observed)
        original = first == np.arange(len(rows))
        for at in np.flatnonzero(~original & ~unfitted & (len(mean) > 2)):
            earlier = int(rows[first[at]])
            text = f"has the shape of {self.recorder.specimen(earlier)}"
            self.recorder.add("duplicate", rows[at], text, other=earlier)
        usable = ~(unfitted | flat)
        return specimens.where(usable), original[usable]

    def _unswapped(
        self, specimens: Specimens, eligible: Mask, landmarks: Indices
    ) -> tuple[Specimens, Floats | None]:
        """Record and undo the swaps that break links between landmarks. Also returns the links."""
        (shapes, rows), n_threads = specimens, self.matcher.n_threads
        if self.known is None:
            links, pairs = learn_links(shapes, eligible, n_threads)
        elif self.known.links is None:
            return specimens, None
        else:
            links, pairs = self.known.links, swaps_by_links(shapes, self.known.links, n_threads)
        self._record_swaps(rows, pairs, landmarks)
        return Specimens(exchange(shapes, pairs) if pairs.max() > 0 else shapes, rows), links

    def _record_swaps(self, rows: Indices, pairs: Indices, landmarks: Indices) -> None:
        for at in np.flatnonzero(pairs[:, 0] >= 0).tolist():
            pair = landmarks[pairs[at]].tolist()
            self.recorder.add(
                "swapped", rows[at], f"has {self.recorder.landmarks(pair)} swapped", pair
            )

    def _record(self, rows: Indices, diagnosis: Diagnosis, reference: Reference) -> None:
        add, named = self.recorder.add, self.recorder.landmarks
        for at in np.flatnonzero(diagnosis.mirrored).tolist():
            cause = "an axis is flipped, or left and right are exchanged"
            add("mirrored", rows[at], f"is a mirror image of the rest: {cause}")
        self._record_swaps(rows, diagnosis.swaps, reference.landmarks)
        for at, outlier in diagnosis.outliers.items():
            how_far = f"distance {outlier.distance:.2g}, where {reference.typical:.2g} is usual"
            worst = reference.landmarks[outlier.landmarks].tolist()
            if outlier.mismatched:
                text = f"is unlike the rest ({how_far}): landmarks are out of order or misplaced"
                add("mismatched", rows[at], text, worst)
            else:
                where = f", mostly at {named(worst)}" if worst else ""
                add("outlier", rows[at], f"has an unusual shape ({how_far}){where}", worst)

    def _sound_sizes(
        self, specimens: Specimens, spoilt: Indices, diagnosis: Diagnosis, reference: Reference
    ) -> Floats:
        """Record the specimens in another unit, and return a sample of the others' log sizes."""
        usable = ~np.isin(specimens.rows, spoilt)
        usable[[at for at, outlier in diagnosis.outliers.items() if outlier.mismatched]] = False
        shapes, rows = specimens.where(usable)
        if not len(rows):
            return np.empty(0)
        sizes = log_sizes(shapes, reference.mean, self.matcher.n_threads)
        known = reference.log_sizes
        known = known if known is not None and len(known) else None
        factors = find_other_units(sizes, known)
        if self.is_current:
            factors[factors == 0] = find_batch(sizes[factors == 0], known)
        if self.known is None and factors.any():
            filled, labels = (
                self.matcher.fit(shapes, reference.mean).aligned,
                self.design.labels[rows],
            )
            factors[
                truly_of_another_size(filled, factors != 0, labels, reference.limit, self.matcher)
            ] = 0
        for at in np.flatnonzero(factors):
            self.recorder.rescaled(rows[at], factors[at])
        return sizes[sample(np.flatnonzero(factors == 0), N_EXEMPLARS)]

    def _exemplars_to_store(
        self, shapes: Floats, peers: Peers, diagnosis: Diagnosis, reference: Reference
    ) -> Floats:
        """The exemplars less the faulty ones, and with the outliers of this set."""
        exemplars, self_index = reference.exemplars, peers.self_index
        faulty = diagnosis.swaps[:, 0] >= 0
        faulty[[at for at, outlier in diagnosis.outliers.items() if outlier.mismatched]] = True
        restored = self_index[~diagnosis.mirrored & (self_index >= 0)]
        restored = restored[peers.turned[restored]]
        if len(restored) and not self.reflect:  # Their turning over was not borne out.
            exemplars, original = exemplars.copy(), mirror(exemplars[restored])
            exemplars[restored] = self.matcher.fit(original, reference.mean, reflect=False).aligned
        dropped = self_index[faulty & (self_index >= 0)]
        kept = np.delete(exemplars, dropped, axis=0) if len(dropped) < len(exemplars) else exemplars
        rare = np.array(list(diagnosis.outliers), np.intp)
        rare = sample(rare[~(faulty | diagnosis.mirrored)[rare]], _MOST_STORED_OUTLIERS)
        if not len(rare):
            return kept
        return np.concatenate(
            [kept, self.matcher.fit(shapes[rare], reference.mean, reflect=False).aligned]
        )
