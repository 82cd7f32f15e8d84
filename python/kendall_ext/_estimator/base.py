"""What every estimator shares: parameters, input checks and the life of its fitted state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from .. import _core
from .._support.arrays import Floats, as_floats, as_shapes, from_flat_rows
from .docstrings import PARAMETERS
from .._support.parameters import kernel_options, threads

_Class = TypeVar("_Class", bound=type)
_Fit = TypeVar("_Fit", bound=Callable[..., Any])


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: _Class) -> _Class:
    """Give a class the ``__init__`` that scikit-learn expects, from its and its bases' fields.

    In its docstring, ``%(kernel_parameters)s`` and the like are filled in from `PARAMETERS`.
    """
    for name, text in PARAMETERS.items():
        cls.__doc__ = (cls.__doc__ or "").replace(f"%({name})s", text)
    return cast(_Class, dataclass(kw_only=True, repr=False, eq=False)(cls))


def is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def fitting(method: _Fit) -> _Fit:
    """Make a fitting method all or nothing: an error or Ctrl-C leaves the estimator as it was."""

    @wraps(method)
    def fit(self: "ShapeEstimator", *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            for name in before:
                if is_fitted_name(name):
                    delattr(self, name)
            result = method(self, *args, **kwargs)
            self._compiled = self._compile()
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise
        return result

    return cast(_Fit, fit)


@estimator
class ShapeEstimator(BaseEstimator):
    """The base of all estimators.

    The whole fitted state is in public attributes that end in an underscore, each a plain array,
    number, string, or list or dict of those. `_compile` derives everything else from them.
    """

    allow_reflection: bool = False
    n_dim: int | None = None
    n_jobs: int | None = None

    def _compile(self) -> Any:
        """Build what predictions run on, such as a C++ object. It is kept as ``_compiled``."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())  # type: ignore[no-untyped-call]
        state.pop("_compiled", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._restore()

    def _restore(self) -> None:
        """Finish an estimator whose parameters and fitted attributes were set from outside."""
        if self.__sklearn_is_fitted__():
            self._compiled = self._compile()

    def __sklearn_is_fitted__(self) -> bool:
        return "n_landmarks_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.two_d_array = self.n_dim is not None
        tags.input_tags.three_d_array = True
        return tags

    @property
    def _threads(self) -> int:
        return threads(self.n_jobs)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _training_shapes(self, X: ArrayLike) -> Floats:
        """X as (n, k, m), perhaps the caller's own memory. Records k and m."""
        array = as_floats(X, "X")
        if array.ndim == 2:
            shapes = from_flat_rows(array, "X", self.n_dim)
            validate_data(self, X, skip_check_array=True)  # Records a data frame's column names.
        else:
            shapes = as_shapes(array, "X", self.n_dim)[0]
        if len(shapes) == 0:
            raise ValueError("X holds no specimens.")
        if shapes.size == 0:
            raise ValueError(f"X has shape {shapes.shape}, so its specimens have no coordinates.")
        self.n_landmarks_: int = shapes.shape[1]
        self.n_dim_: int = shapes.shape[2]
        self.n_features_in_ = self.n_landmarks_ * self.n_dim_
        return shapes

    def _new_shapes(self, X: ArrayLike) -> Floats:
        """X as (n, k, m) with the training set's k and m. A single (k, m) becomes (1, k, m)."""
        self._require_fitted()
        array = as_floats(X, "X")
        layout = (self.n_landmarks_, self.n_dim_)
        if array.shape[1:] == layout:
            return array
        if array.shape == layout:
            return array[np.newaxis]
        # Rows as wide as n_dim are one shape with the wrong k, but a single column is a table.
        if array.ndim == 2 and self.n_dim and (array.shape[1] != self.n_dim or self.n_dim == 1):
            if type(X) is not np.ndarray or array.shape[1] != self.n_features_in_:
                validate_data(self, X, reset=False, skip_check_array=True)  # Names and width.
            return array.reshape(len(array), *layout)
        _, k, m = as_shapes(array, "X")[0].shape
        flat = "" if array.ndim == 3 or self.n_dim else " Flat rows need n_dim."
        raise ValueError(
            f"X has {k} landmarks in {m} dimensions, but the training set has "
            f"{layout[0]} landmarks in {layout[1]} dimensions.{flat}"
        )


@estimator
class KernelFamily(ShapeEstimator):
    """A kernel but for its gamma. Fitting sets ``gamma_`` and ``kernel_divisor_``."""

    kernel: str = "gaussian"
    degree: int = 3
    coef0: float = 1.0
    size_weight: float = 0.0

    def _kernel(self, gamma: float | str) -> _core.Kernel:
        """The kernel that the parameters describe, with this gamma."""
        return kernel_options(
            self.kernel, gamma, self.degree, self.coef0, self.allow_reflection, self.size_weight
        )

    def _keep_kernel(self, fitted: _core.Kernel) -> None:
        self.gamma_ = fitted.gamma
        self.kernel_divisor_ = fitted.divisor

    def _fitted_kernel(self) -> _core.Kernel:
        kernel = self._kernel("scale" if self.gamma_ is None else self.gamma_)
        kernel.divisor = self.kernel_divisor_
        return kernel


@estimator
class KernelEstimator(KernelFamily):
    """The base of the kernel methods that take one gamma."""

    gamma: float | str = "scale"

    def _fit_kernel(self, shapes: Floats) -> _core.Kernel:
        """Resolve what the kernel takes from the training shapes, and record it."""
        fitted = _core.fit_kernel(shapes, self._kernel(self.gamma), self._threads)
        self._keep_kernel(fitted)
        return fitted
