"""The parameters of an estimator that can choose what counts as one shape."""

from typing import Any

from .. import _core
from .._estimator.base import KernelEstimator, estimator
from .._support.parameters import as_equivalence
from .equivalence_search import SEARCHED

# Until the choice is made, a mirror image may be a copy, and must be held out with its original.
_UNDECIDED: dict[str, Any] = {
    "allow_reflection": True,
    "size_weight": 0.0,
    "orientation_weight": 0.0,
}


@estimator
class ChosenEquivalence(KernelEstimator):
    """Lets three parameters be "auto", and keeps the values in use as fitted attributes."""

    allow_reflection: bool | str = False  # type: ignore[assignment]
    size_weight: float | str = 0.0  # type: ignore[assignment]
    orientation_weight: float | str = 0.0  # type: ignore[assignment]

    @property
    def _searched(self) -> tuple[str, ...]:
        """The parameters that are "auto"."""
        words = {
            name: value for name in SEARCHED if isinstance(value := self._as_fitted(name), str)
        }
        for name, word in words.items():
            if word != "auto":
                other = "True or False" if name == "allow_reflection" else "a number"
                raise ValueError(f"{name} must be 'auto' or {other}, got {word!r}.")
        return tuple(words)

    @property
    def _equivalence(self) -> _core.Equivalence:
        values = {name: self._as_fitted(name) for name in (*SEARCHED, "up")}
        chosen = {name: vars(self).get(f"{name}_", _UNDECIDED[name]) for name in self._searched}
        return as_equivalence(**values | chosen)

    def _keep_kernel(self, fitted: _core.Kernel) -> None:
        super()._keep_kernel(fitted)
        self.allow_reflection_ = fitted.equivalence.allow_reflection
        self.size_weight_ = fitted.equivalence.size_weight
        self.orientation_weight_ = fitted.equivalence.orientation_weight
