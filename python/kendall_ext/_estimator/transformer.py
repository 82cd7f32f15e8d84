"""The base of the transformers that give shapes again."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config  # type: ignore[attr-defined]
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from .._support.arrays import Floats
from .base import ShapeEstimator, estimator


@estimator
class ShapeTransformer(TransformerMixin, ShapeEstimator, auto_wrap_output_keys=None):
    """An (n, k, m) array is no table, so it stays an array whatever ``set_output`` asks for."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)  # type: ignore[no-untyped-call]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of flat rows, as in scikit-learn."""
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self


@estimator
class LandmarkEditor(OneToOneFeatureMixin, ShapeTransformer):
    """A transformer that gives the same landmarks back, in the layout in which they came."""

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of the columns of flat rows, in the order x1, y1, z1, x2, …."""
        names: NDArray[Any] = super().get_feature_names_out(input_features)  # type: ignore[no-untyped-call]
        columns = vars(self).get("coordinate_columns_")
        return names if columns is None else names[columns.ravel()]

    def _like_input(self, X: Any, shapes: Floats) -> Floats:
        """The result for X as one shape, as flat rows if X has them and `n_dim`, or as it is."""
        layout = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        if layout == shapes.shape[1:] and len(shapes) == 1:
            return shapes.reshape(layout)
        if len(layout) != 2 or self.n_dim is None:
            return shapes
        rows = shapes.reshape(len(shapes), -1)
        chosen = vars(self).get("_sklearn_output_config", {})
        container = chosen.get("transform", get_config()["transform_output"])
        if container == "default":
            return rows
        from sklearn.preprocessing import FunctionTransformer  # Slow to import, and seldom needed.

        framer: Any = FunctionTransformer(
            lambda _: rows, feature_names_out=lambda *_: self.get_feature_names_out()
        )
        table: Floats = framer.set_output(transform=container).fit_transform(X)
        return table
