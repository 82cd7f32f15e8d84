"""What every estimator shares: parameters, input checks and the life of its fitted state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from .. import _core
from .._support.arrays import (
    Floats,
    Indices,
    as_floats,
    as_shapes,
    from_columns,
    from_flat_rows,
    named_columns,
)
from .._support.parameters import as_equivalence, generator, kernel_options, threads
from .._support.progress import task as named_task
from .._support.streams import ShapeStream, is_large, is_small, subsample
from .docstrings import PARAMETERS
from .guards import refuse_one_shape_in_calibration, require_what_is_weighted

_Class = TypeVar("_Class", bound=type)
_Fit = TypeVar("_Fit", bound=Callable[..., Any])

_SIZES_CHECKED = 1000  # Specimens of a stream, which may be too large to read once more.
_EQUIVALENCE = ("allow_reflection", "size_weight", "orientation_weight", "up")
_SCALAR = (str, int, float, np.generic, type(None))
# These say how a fitted model is run, and take effect without another fit.
_READ_WHEN_PREDICTING = frozenset(
    ["n_jobs", "n_dim", "verbose", "decision_function_shape", "n_neighbors", "weights"]
)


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
            self._record_parameters()
            with named_task(type(self).__name__):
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
    number, string, or list or dict of those. `_compile` derives everything else from them. Code
    that predicts reads parameters through `_as_fitted`.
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
            if "_fit_parameters" not in vars(self):
                self._record_parameters()
            self._compiled = self._compile()

    def _record_parameters(self) -> None:
        """Keep the scalar parameters as they are now, whatever ``set_params`` does later.

        The others, such as splitters and class weights, are never read by a prediction.
        """
        self._fit_parameters = {
            name: value
            for name in self.__dataclass_fields__
            if name not in _READ_WHEN_PREDICTING
            and isinstance(value := getattr(self, name), _SCALAR)
        }

    def _as_fitted(self, name: str) -> Any:
        """A parameter as the last or the running fit saw it."""
        return vars(self).get("_fit_parameters", {}).get(name, getattr(self, name))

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

    @property
    def _equivalence(self) -> _core.Equivalence:
        return as_equivalence(self._as_fitted("allow_reflection"))

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _training_shapes(self, X: ArrayLike) -> Floats:
        """X as (n, k, m), perhaps the caller's own memory. Records k and m."""
        columns = named_columns(X, "X", self.n_dim)
        array = as_floats(X, "X") if columns is None else from_columns(X, columns, "X")
        if columns is not None or array.ndim == 2:
            validate_data(self, X, skip_check_array=True)  # Records a data frame's column names.
        if columns is not None:
            shapes, self.coordinate_columns_ = array, columns
        elif array.ndim == 2:
            shapes = from_flat_rows(array, "X", self.n_dim)
        else:
            shapes = as_shapes(array, "X", self.n_dim)[0]
        if len(shapes) == 0:
            raise ValueError("X holds no specimens.")
        if shapes.size == 0:
            raise ValueError(f"X has shape {shapes.shape}, so its specimens have no coordinates.")
        self.n_landmarks_: int = shapes.shape[1]
        self.n_dim_: int = shapes.shape[2]
        if columns is None:
            self.n_features_in_ = self.n_landmarks_ * self.n_dim_
        return shapes

    def _columns_of(self, X: Any) -> Indices | None:
        """The (k, m) positions of the coordinates in a new table, if any header tells them."""
        trained: Indices | None = vars(self).get("coordinate_columns_")
        if type(X) is np.ndarray or not hasattr(X, "columns"):  # Perhaps a data frame's values.
            if trained is None or not np.iterable(X):
                return None
            return trained if np.shape(next(iter(X), ())) == (self.n_features_in_,) else None
        if "feature_names_in_" not in vars(self):
            return named_columns(X, "X", self.n_dim_)
        if trained is None:  # The names told no layout, and are checked as scikit-learn does.
            return None
        wanted = vars(self)["feature_names_in_"][trained]
        positions = {name: position for position, name in enumerate(X.columns)}
        if not all(name in positions for name in wanted.flat):
            if X.shape == wanted.shape:  # One shape, with a row for each landmark.
                return None
            validate_data(self, X, reset=False, skip_check_array=True)  # Lists the missing names.
        return np.array([positions[name] for name in wanted.flat]).reshape(wanted.shape)

    def _new_shapes(self, X: ArrayLike) -> Floats:
        """X as (n, k, m) with the training set's k and m. A single (k, m) becomes (1, k, m)."""
        self._require_fitted()
        columns = self._columns_of(X)
        array = as_floats(X, "X") if columns is None else from_columns(X, columns, "X")
        layout = (self.n_landmarks_, self.n_dim_)
        if array.shape[1:] == layout:
            return array
        if array.shape == layout:
            refuse_one_shape_in_calibration()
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

    def _training_stream(self, X: Any) -> ShapeStream:
        """X without converting it, if it is large. Records k and m."""
        if isinstance(X, ShapeStream):
            self._training_shapes(np.ones((1, *X.layout)))
            return X
        if is_large(X) and (X.ndim == 3 or self.n_dim):
            self._training_shapes(X[:2])
        else:
            X = self._training_shapes(X)
        return ShapeStream(X, (self.n_landmarks_, self.n_dim_), self._threads)

    def _by_blocks(self, task: Callable[[Floats, int], NDArray[Any]], X: Any) -> NDArray[Any]:
        """task(shapes, n_threads) on new shapes, block by block if they are many.

        ``_compiled.width`` must say how many numbers the task holds for each shape.
        """
        self._require_fitted()
        width = self._compiled.width
        if is_large(X) and X[0].size == self.n_features_in_ and self._columns_of(X) is None:
            self._new_shapes(X[:2])
        else:
            X = self._new_shapes(X)
            if is_small(len(X) * width):
                return task(X, self._threads)
        return ShapeStream(X, (self.n_landmarks_, self.n_dim_), self._threads).map(task, width)


@estimator
class KernelEstimator(ShapeEstimator):
    """Adds a kernel's parameters but for gamma, whose default and meaning vary."""

    kernel: str = "gaussian"
    degree: int = 3
    coef0: float = 1.0
    size_weight: float = 0.0
    orientation_weight: float = 0.0
    up: int | None = None

    @property
    def _equivalence(self) -> _core.Equivalence:
        return as_equivalence(*map(self._as_fitted, _EQUIVALENCE))

    def _training_shapes(self, X: ArrayLike) -> Floats:
        shapes = super()._training_shapes(X)
        require_what_is_weighted(shapes, self._equivalence, self._threads)
        return shapes

    def _training_stream(self, X: Any) -> ShapeStream:
        stream = super()._training_stream(X)
        if self._equivalence.size_weight > 0 or self._equivalence.orientation_weight > 0:
            sample = stream.take(subsample(len(stream), _SIZES_CHECKED, generator(0)))
            require_what_is_weighted(sample, self._equivalence, self._threads)
        return stream

    def _kernel(self, gamma: float | str) -> _core.Kernel:
        """The kernel that the parameters describe, with this gamma."""
        kernel, degree, coef0 = map(self._as_fitted, ("kernel", "degree", "coef0"))
        return kernel_options(kernel, gamma, degree, coef0, self._equivalence)

    def _keep_kernel(self, fitted: _core.Kernel) -> None:
        self.gamma_ = fitted.gamma
        self.kernel_divisor_ = fitted.divisor

    def _fitted_kernel(self) -> _core.Kernel:
        return self._kernel("scale").with_scale(self.gamma_, self.kernel_divisor_)
