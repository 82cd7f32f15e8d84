"""Specimens by their scores: morphospaces, allometry and covariation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._geometry import maps
from .._geometry.shapes import centroid_size
from .._statistics.phylogeny import AncestralShapes
from .._support.arrays import SAME_SIZE, Floats, as_floats, as_shapes, as_vector
from .._support.parameters import integer
from . import _canvas
from ._change import mirrors
from ._colors import FAINT, INK, Coloring
from ._pose import link_pairs
from ._scatter import Ends, scatter, scatter_axes
from ._text import literal, text

_AXIS_NAMES = {"PGA": "PC", "ShapeDiscriminant": "CV", "ShapeKernelPCA": "Kernel PC"}


def _branches(tree: AncestralShapes, model: Any, tips: Floats, columns: list[int]) -> Floats:
    if not isinstance(tree, AncestralShapes) or model is None:
        raise ValueError("tree must be the result of ancestral_shapes, and needs the model.")
    if len(tree.tip_parents) != len(tips):
        raise ValueError(f"tree has {len(tree.tip_parents)} species, but scores has {len(tips)}.")
    forks = np.asarray(model.transform(tree.shapes))[:, columns]
    parents = np.concatenate([tree.parents[1:], tree.tip_parents])
    return np.stack([forks[parents], np.concatenate([forks[1:], tips])], axis=1)


def morphospace(
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    model: Any = None,
    components: Sequence[int] = (0, 1),
    explained: ArrayLike | None = None,
    ids: Iterable[Any] | None = None,
    regions: str | None = "hull",
    continuous: bool | None = None,
    legend_title: str | None = None,
    tree: AncestralShapes | None = None,
    links: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    magnify: float = 1.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw specimens by their scores.

    Parameters
    ----------
    scores : array of shape (n, n_components)
    labels : array of shape (n,), optional
        Classes or a measurement, for colours and a key.
    model : PGA, ShapeKernelPCA or ShapeDiscriminant, optional
        What gave the scores. It names the axes, and gives the shapes at each one's lowest and
        highest score, which `links`, `pose` and `magnify` apply to.
    components : two or three ints
        The columns to show, from 0. Three need 3-D axes, which are made if `ax` is None.
    explained : array of shape (n_components,), optional
        Shares for the axis titles; by default the model's ``explained_variance_ratio_``.
    ids : sequence of length n, optional
        Written at the points.
    regions : {"hull", "ellipse", None}
        Around each class: its convex hull, or the ellipse that holds 95% of a normal population.
    continuous : bool, optional
        Whether the labels are a measurement. By default numbers are, if they have more than 30
        values, or more than 8 and not all whole.
    tree : AncestralShapes, optional
        From `ancestral_shapes` on the same specimens. Draws the branches between them.
    """
    table = as_floats(scores, "scores")
    if table.ndim != 2 or not len(table) or table.shape[1] < 2 or not np.isfinite(table).all():
        raise ValueError(f"scores must be finite, with two or more columns; got {table.shape}.")
    if np.shape(components) not in ((2,), (3,)):
        raise ValueError(f"components must be two or three column numbers, got {components!r}.")
    if model is not None and not hasattr(model, "inverse_transform"):
        raise ValueError(f"model must have inverse_transform, as PGA does; got {model!r}.")
    columns = [integer(c, "components", minimum=0, maximum=table.shape[1] - 1) for c in components]
    if explained is None:
        explained = getattr(model, "explained_variance_ratio_", None)
    shares = None if explained is None else as_vector(explained, "explained", table.shape[1])
    coloring = Coloring(labels, len(table), legend_title, continuous)
    canvas: Any = scatter_axes(ax, coloring, len(columns))
    columns = columns[: 3 if canvas.name == "3d" else 2]
    points = table[:, columns]
    if tree is not None:
        _canvas.lines(canvas, _branches(tree, model, points, columns), FAINT, 0.8, zorder=1.5)
    scatter(canvas, points, coloring, regions, ids, equal=True)
    name = _AXIS_NAMES.get(type(model).__name__, "Axis ")
    for axis, column in zip("xyz", columns, strict=False):
        share = "" if shares is None else f" ({shares[column]:.1%})"
        canvas.set(**{f"{axis}label": f"{name}{column + 1}{share}"})
        if model is not None:
            steps = np.tile(table.mean(axis=0), (3, 1))
            steps[:2, column] = table[:, column].min(), table[:, column].max()
            shapes = model.inverse_transform(steps)
            Ends(links, pose, magnify, mirrors(model)).draw(canvas, axis, shapes[:2], shapes[2])
    _canvas.equal_aspect(canvas, points)
    result: Axes = canvas
    return result


def allometry(
    X: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    sizes: ArrayLike | None = None,
    legend_title: str | None = None,
    ids: Iterable[Any] | None = None,
    links: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    magnify: float = 1.0,
    allow_reflection: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the regression score of shape (Drake and Klingenberg 2008) against log centroid size.

    The score is each shape's coordinate along the slope. With classes, that is the slope within
    them, and each gets its own line. The fitted shapes at the smallest and the largest size stand
    below. The slope is fitted to these same shapes, so a trend shows even in noise: test it with
    `shape_anova`.

    Parameters
    ----------
    sizes : array of shape (n,), optional
        The centroid sizes, if X has lost them.
    """
    shapes = as_shapes(X, "X")[0]
    size = centroid_size(shapes) if sizes is None else as_vector(sizes, "sizes", len(shapes))
    if not (np.isfinite(size) & (size > 0)).all() or size.max() <= (1 + SAME_SIZE) * size.min():
        raise ValueError("Allometry needs positive sizes that differ: pass raw X, or give sizes.")
    coloring, log_size = Coloring(labels, len(shapes), legend_title), np.log(size)
    mean = maps.frechet_mean(shapes, tol=1e-6, allow_reflection=allow_reflection)
    vectors = maps.log_map(mean, shapes, allow_reflection=allow_reflection)
    deviations = log_size - log_size.mean()
    within = deviations.copy()
    for group in coloring.groups if coloring.has_classes else ():
        within[group.members] -= within[group.members].mean()
    if np.abs(within).max() <= SAME_SIZE:  # One specimen in each class.
        within = deviations
    slope = np.tensordot(within, vectors, 1) / (within @ within)
    points = np.column_stack([log_size, np.tensordot(vectors, slope / np.linalg.norm(slope))])
    canvas: Axes = scatter_axes(ax, coloring)
    scatter(canvas, points, coloring, None, ids)
    trends = [(g.members, g.color) for g in coloring.groups if coloring.has_classes]
    for members, color in trends or [(np.arange(len(shapes)), INK)]:
        x, y = points[members].T
        if len(x) > 2 and np.ptp(x) > SAME_SIZE:
            ends = np.array([x.min(), x.max()])
            canvas.plot(ends, np.polynomial.Polynomial.fit(x, y, 1)(ends), color=color, lw=1.2)
    canvas.set(xlabel="log centroid size", ylabel="Regression score")
    extremes = np.multiply.outer([deviations.min(), deviations.max()], slope)
    if links is None and shapes.shape[2] in (2, 3):
        links = link_pairs(None, mean, X, pose)
    ends_drawn = Ends(links, pose, magnify, allow_reflection)
    ends_drawn.draw(canvas, "x", maps.exp_map(mean, extremes), mean)
    return canvas


def pls(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    component: int = 0,
    block_names: Sequence[str] = ("Block 1", "Block 2"),
    legend_title: str | None = None,
    ids: Iterable[Any] | None = None,
    links: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
    poses: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
    magnify: float = 1.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw one pair of scores of a fitted `TwoBlockPLS`, with the shapes at the ends of each axis.

    `block_names`, `links` and `poses` have an entry for each block. The axes were chosen to covary,
    so a trend shows even in noise: test it with `integration_test`.
    """
    if not hasattr(model, "explained_covariance_ratio_"):
        raise ValueError(f"model must be a fitted TwoBlockPLS, got {type(model).__name__}.")
    index = integer(component, "component", minimum=0, maximum=model.n_components_ - 1)
    points = np.column_stack([np.asarray(block)[:, index] for block in model.transform(X, y)])
    coloring = Coloring(labels, len(points), legend_title)
    canvas: Axes = scatter_axes(ax, coloring)
    scatter(canvas, points, coloring, None, ids)
    if isinstance(block_names, str) or len(block_names) != 2:
        raise ValueError(f"block_names must be two names, got {block_names!r}.")
    for axis_of, name in zip((canvas.xaxis, canvas.yaxis), map(text, block_names), strict=True):
        axis_of.set_label_text(f"{name}, PLS{index + 1}", **literal(name))
    steps = np.zeros((2, 3, model.n_components_))
    steps[:, :2, index] = np.column_stack([points.min(axis=0), points.max(axis=0)])
    blocks = model.inverse_transform(*steps)
    for axis, shapes, pairs, pose in zip("xy", blocks, links, poses, strict=True):
        if shapes.ndim == 3:
            Ends(pairs, pose, magnify, mirrors(model)).draw(canvas, axis, shapes[:2], shapes[2])
    return canvas
