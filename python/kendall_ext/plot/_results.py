"""Predictions and searches, as tables."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from .._support.arrays import Floats
from .._support.parameters import flag
from . import _canvas, _colors
from ._text import literal, text

_MOST_WRITTEN = 30  # A table with more rows or columns has no room for numbers.
_MOST_TICKS = 60


def _table(
    ax: Axes, shades: Floats, words: Any, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> Any:
    """A heat map with named rows and columns, and words(row, column) in each cell."""
    image = ax.imshow(shades, cmap="Blues", interpolation="nearest", **style)
    count = max(shades.shape)
    size = float(np.clip(150 / count, 5, 10))
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    crowded = max(map(len, columns)) * len(columns) > 45
    for axis, names, turn in ((ax.xaxis, columns, slant if crowded else {}), (ax.yaxis, rows, {})):
        at = range(0, len(names), -(-len(names) // _MOST_TICKS))
        axis.set_ticks(at, [names[i] for i in at], fontsize=size + 1, **turn, **literal(*names))
    if count <= _MOST_WRITTEN:
        dark = np.ma.filled(image.norm(np.ma.masked_invalid(shades)), 0) > 0.6
        for row, column in np.ndindex(shades.shape):
            if word := words(row, column):
                color = "white" if dark[row, column] else _colors.INK
                ax.text(column, row, word, ha="center", va="center", fontsize=size, color=color)
    return image


def confusion_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw how often each true class (row) was predicted as each class (column).

    Cells are shaded by their share of the row, so that small classes show as well as large ones.
    They hold counts, or with ``normalize`` that share in percent; empty cells are blank.
    """
    normalize = flag(normalize, "normalize")
    truth, guess = np.asarray(y_true), np.asarray(y_pred)
    if truth.ndim != 1 or truth.shape != guess.shape or not len(truth):
        raise ValueError(
            f"y_true and y_pred must be 1-D and equally long, got {truth.shape} and {guess.shape}."
        )
    n = len(truth)
    classes = _colors.classes(np.concatenate([truth, guess]))
    codes = np.empty(2 * n, np.intp)
    for code, group in enumerate(classes):
        codes[group.members] = code
    counts = np.zeros((len(classes), len(classes)), np.intp)
    np.add.at(counts, (codes[:n], codes[n:]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def words(row: int, column: int) -> str:
        percent = 100 * shares[row, column]
        share = "<1" if percent < 1 else f"{percent:.0f}"
        return "" if not percent else share if normalize else str(counts[row, column])

    names = [str(group.name) for group in classes]
    canvas: Axes = _canvas.axes(ax)
    if ax is None and len(names) > 12:
        canvas.figure.figure.set_size_inches(8, 8)
    _table(canvas, shares, words, names, names, vmin=0, vmax=1)
    canvas.set(xlabel="Predicted" + (" (% of row)" if normalize else ""), ylabel="True")
    return canvas


def _levels(values: Sequence[Any]) -> list[Any]:
    """The distinct values: numbers in order, then words such as "scale"."""
    return sorted(set(values), key=lambda v: (0, v, "") if isinstance(v, Real) else (1, 0, str(v)))


def _level_name(value: Any) -> str:
    if isinstance(value, Real):
        return f"{float(value):.0f}" if 100 <= float(value) < 1e5 else f"{float(value):.3g}"
    return "none" if value is None else text(value)


def search_surface(search: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the tuning score at each γ and C of a fitted `ShapeSVCCV` or ``GridSearchCV``.

    The chosen cell is framed. If other parameters were searched too, a cell shows its best score.
    """
    results = getattr(search, "cv_results_", {})
    keys = {
        key.removeprefix("param_").rpartition("__")[2]: key
        for key in results
        if key.startswith("param_")
    }
    if "mean_test_score" not in results or not {"C", "gamma"} & set(keys):
        raise ValueError("search must be a fitted search over C or gamma, with a single score.")
    scores = np.asarray(results["mean_test_score"], float)
    costs, gammas = (
        np.ma.asarray(results[keys[name]]).tolist() if name in keys else [None] * len(scores)
        for name in ("C", "gamma")
    )
    rows, columns = _levels(gammas), _levels(costs)
    surface = np.full((len(rows), len(columns)), np.nan)
    np.fmax.at(
        surface, ([rows.index(g) for g in gammas], [columns.index(c) for c in costs]), scores
    )

    def words(row: int, column: int) -> str:
        return "" if np.isnan(surface[row, column]) else f"{surface[row, column]:.3f}"

    canvas: Axes = _canvas.axes(ax)
    row_names, column_names = ([_level_name(v) for v in levels] for levels in (rows, columns))
    image = _table(canvas, surface, words, row_names, column_names, origin="lower")
    canvas.figure.colorbar(image, ax=canvas, label="Mean tuning score")
    best = getattr(search, "best_params_", {})
    cost, gamma = (best.get(keys.get(name, "").removeprefix("param_")) for name in ("C", "gamma"))
    if cost in columns and gamma in rows:
        corner = (columns.index(cost) - 0.5, rows.index(gamma) - 0.5)
        frame = Rectangle(corner, 1, 1, fill=False, color=_colors.ACCENT, lw=2.5, clip_on=False)
        canvas.add_patch(frame)
    canvas.set(xlabel="C", ylabel="γ")
    return canvas
