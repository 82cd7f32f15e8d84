"""Lets held-out predictions decide whether reflection, size and orientation count."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .. import _core
from .._estimator.guards import have_one_orientation, have_one_size
from .._support.arrays import Floats
from .._support.progress import counted
from .tuning import GAMMAS, Trial, Tuner

SEARCHED = ("allow_reflection", "size_weight", "orientation_weight")  # In this order.

# A term's mean over pairs, as a multiple of the shapes' own mean D². Accuracy changes slowly with a
# weight, so steps of ten are fine enough.
_SHARES = (0.1, 1.0, 10.0)
# Units and cameras change between studies, so a change must remove this share of the loss, however
# certain its gain is.
_LEAST_GAIN = 0.1
# Two or three people can hardly pass a test, nor can one left-handed person among five. So this
# share of the loss is evidence enough if every group gains. Reflection needs not even that: it only
# ever ignores a difference, so it cannot latch on to an accident of the groups.
_DECISIVE = 0.5
_LEVEL = 0.01  # Of the one-sided test of a gain. Up to seven candidates are tried.


def _changed(equivalence: _core.Equivalence, name: str, value: Any) -> _core.Equivalence:
    fields = {field: getattr(equivalence, field) for field in (*SEARCHED, "up")}
    return _core.Equivalence(**fields | {name: value})


def _variance(values: Floats) -> float:
    return float(values.var(axis=0).sum())


class EquivalenceSearch:
    """Starts from pure shape, and adds each of the three only if that clearly lowers the loss.

    Parameters
    ----------
    kernel : Kernel
        Without a gamma, unless the user fixed one.
    """

    def __init__(self, tuner: Tuner, kernel: _core.Kernel, tunes_gamma: bool) -> None:
        self._tuner, self._kernel = tuner, kernel
        self._factors = GAMMAS if tunes_gamma else (1.0,)

    def _try(self, equivalence: _core.Equivalence, factors: Sequence[float]) -> tuple[Trial, float]:
        """The best trial, and its factor on gamma."""
        tuner, kernel = self._tuner, self._kernel.with_equivalence(equivalence)
        kernel = _core.fit_kernel(tuner.sample.shapes, kernel, tuner.n_threads)
        scaled = [kernel.with_scale(f * kernel.gamma) if kernel.gamma else kernel for f in factors]
        trials = zip(map(tuner.try_kernel, scaled), factors, strict=True)
        return min(trials, key=lambda trial: trial[0].loss)

    def _values(self, name: str, equivalence: _core.Equivalence) -> Iterator[Any]:
        """What to try for a parameter, from the least change on."""
        shapes, n_threads = self._tuner.sample.shapes, self._tuner.n_threads
        if name == "allow_reflection":
            yield True
            return
        is_size = name == "size_weight"
        is_removed = have_one_size if is_size else have_one_orientation
        if not self._kernel.is_stationary or is_removed(shapes, n_threads):
            return
        if is_size:
            term = np.log(_core.centroid_size(shapes, n_threads))
        else:
            term = _core.preshape(shapes, False, n_threads)
            term = term if equivalence.up < 0 else term[..., equivalence.up]
        pure = _core.Equivalence(equivalence.allow_reflection)
        gaussian = _core.Kernel(_core.KernelType.gaussian, None, 1, 0.0, pure)
        spread = 1 / (_core.fit_kernel(shapes, gaussian, n_threads).gamma or 1)
        if variance := _variance(term):
            yield from (share * spread / (2 * variance) for share in _SHARES)

    def _is_clear(self, name: str, trial: Trial, former: Trial) -> bool:
        """A paired t-test, in which specimens that are held out together count as one."""
        sample, gain = self._tuner.sample, former.loss - trial.loss
        if gain <= max(self._tuner.negligible, _LEAST_GAIN * former.loss):
            return False
        groups = np.unique(sample.folds.groups, return_inverse=True)[1]
        if gain > _DECISIVE * former.loss:
            before = np.bincount(groups, former.losses * sample.weights)
            after = np.bincount(groups, trial.losses * sample.weights)
            all_gain = (after <= (1 - _LEAST_GAIN) * before).all()
            matters = gain > self._tuner.targets.negligible_loss
            if name == "allow_reflection" or (all_gain and matters):
                return True
        deviations = (former.losses - trial.losses - gain) * sample.weights / sample.weights.sum()
        sums = np.bincount(groups, deviations)
        error = np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))
        return bool(gain > stdtrit(len(sums) - 1, 1 - _LEVEL) * error)

    def run(self, names: Collection[str]) -> _core.Equivalence:
        """The kernel's equivalence, with the best value of each of these parameters."""
        chosen = self._kernel.equivalence
        for name in names:
            chosen = _changed(chosen, name, False if name == "allow_reflection" else 0.0)
        best, factor = self._try(chosen, self._factors)
        for name in counted([name for name in SEARCHED if name in names]):
            leader: tuple[Trial, float] | None = None
            for value in self._values(name, chosen):
                # Reflection changes how curved the classes are. A weight leaves gamma about right.
                factors = self._factors if name == "allow_reflection" else (factor,)
                tried = self._try(_changed(chosen, name, value), factors)
                if leader and tried[0].loss >= leader[0].loss:
                    break
                leader = tried
            if leader and self._is_clear(name, leader[0], best):
                best, factor = leader
                chosen = best.kernel.equivalence
        return chosen
