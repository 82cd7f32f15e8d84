"""The stored estimator of covariation between blocks."""

from typing import Any

import numpy as np

from ..fields import ESTIMATOR, Field, Schema, floats, length


class _SecondBlock(Field):
    """An array whose axes go on with those of one specimen of y: its shape's, or its numbers'."""

    def accepts(self, value: Any, sizes: dict[str, int]) -> bool:
        rank = np.ndim(value) - len(self.axes) if isinstance(value, np.ndarray) else 0
        own = ("y landmarks", "y dimensions") if sizes.setdefault("y axes", rank) == 2 else ("y",)
        return floats(*self.axes, *own).accepts(value, sizes)


SCHEMAS = {
    "TwoBlockPLS": ESTIMATOR
    | Schema(
        "n_components",
        {
            "n_components_": length("components"),
            "x_mean_": floats("k", "m"),
            "x_weights_": floats("components", "k", "m"),
            "x_std_": floats("components"),
            "y_mean_": _SecondBlock((np.ndarray,), "f"),
            "y_weights_": _SecondBlock((np.ndarray,), "f", ("components",)),
            "y_std_": floats("components"),
            "singular_values_": floats("components"),
            "correlations_": floats("components"),
            "explained_covariance_ratio_": floats("components"),
        },
    ),
}
