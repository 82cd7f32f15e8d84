"""Chooses how to stack clips, by the held-out loss of a kernel ridge regression."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._estimator.labels import encode_labels
from .._geometry.replicates import is_sorted, relate
from .._kernel_methods.held_out import Folds
from .._kernel_methods.ridge_solvers import solve_by_cholesky
from .._support.arrays import Floats, Indices, as_rows
from .._support.errors import renumbered
from .._support.parameters import generator, kernel_options
from .._support.streams import subsample
from .recipe import Recipe

# Each setting's values, from plain stacking on. The search steps to a neighbouring value.
LADDERS: dict[str, tuple[Any, ...]] = {
    "spacing": ("time", "path"),
    "gain": (1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0),
    "exponent": (1.0, 0.5),
    "travel": (1.0, 0.5, 0.0),
    "mirror": (False, True),
}
# Where the search starts: what serves recorded actions, since a small sample cannot show much.
_START: dict[str, Any] = {
    "spacing": "path",
    "gain": 2.0,
    "exponent": 0.5,
    "travel": 1.0,
    "mirror": False,
}
_MOST_CLIPS = 1000  # The time of a trial grows with the cube of this.
_FEWEST_CLIPS = 6  # With fewer, a held-out loss is luck.
_ALPHAS = (0.01, 0.1)  # Times the kernel's variance: the range that tuned discriminants end in.
_CLEAR_GAIN = 0.995  # A step must cut the loss to this share, or it may be luck.
_CLEAR_GAIN_TO_MIRROR = 0.98  # This step gives up left against right, so it must gain more.
_SAME_SHAPE = 1e-8  # A variance in the kernel's space below this is rounding.


def _targets(y: ArrayLike, n: int) -> tuple[Floats, Indices | None]:
    """What to regress on the clips, and the classes if y has any.

    Numbers are classes if they are whole and each occurs twice on average.
    """
    values = np.asarray(y)
    if values.dtype.kind in "fiub" and values.ndim in (1, 2) and len(values) == n:
        numbers = as_rows(values.reshape(n, -1), values[0].size, "y")
        distinct = len(np.unique(numbers))
        if numbers.shape[1] > 1 or (numbers % 1).any() or not 1 < distinct <= n / 2:
            spread = numbers.std(axis=0)
            return numbers / np.where(spread > 0, spread, 1), None
    codes = encode_labels(y, n)[1]
    return np.empty((n, 0)), codes


def _descend(start: Recipe, free: Collection[str], measure: Callable[[Recipe], float]) -> Recipe:
    """Moves one setting at a time along its ladder, until no step clearly lowers the loss."""
    best, before, known = start, None, dict[Recipe, float]()

    def loss(recipe: Recipe) -> float:
        if recipe not in known:
            known[recipe] = measure(recipe)
        return known[recipe]

    while best != before:
        before = best
        for name in free:
            ladder = LADDERS[name]
            at = ladder.index(getattr(best, name))
            steps = [best._replace(**{name: value}) for value in ladder[max(at - 1, 0) : at + 2]]
            needed = _CLEAR_GAIN_TO_MIRROR if name == "mirror" else _CLEAR_GAIN
            if loss(step := min(steps, key=loss)) < needed * loss(best):
                best = step
    return best


def choose_recipe(
    start: Recipe,
    free: Collection[str],
    clips: list[Floats],
    y: ArrayLike,
    known: Indices | None,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> Recipe:
    """`start`, with the settings `free` chosen for predicting y. Related clips stay together."""
    numbers, labels = _targets(y, len(clips))
    rows = subsample(len(clips), _MOST_CLIPS, generator(0))
    plain = start.run([clips[i] for i in rows], n_threads).shapes
    whole = ~np.isnan(plain).any(axis=(1, 2))
    if whole.sum() < _FEWEST_CLIPS:  # Then use the landmarks that every clip has.
        shared = ~np.isnan(plain[:, : clips[0].shape[1]]).any(axis=(0, 2))
        if len(rows) < _FEWEST_CLIPS or shared.all() or shared.sum() < 3:
            return start
        fewer = [clip.compress(shared, axis=1) for clip in clips]
        free = [name for name in free if name != "mirror"]  # Its target needs every landmark.
        return choose_recipe(start, free, fewer, y, known, equivalence, n_threads)
    rows, plain = rows[whole], plain[whole]
    sample, targets = [clips[i] for i in rows], numbers[rows]
    if labels is not None:
        labels = np.unique(labels[rows], return_inverse=True)[1]
        targets = np.eye(labels.max() + 1)[labels]
    if known is not None:
        known = known[rows]
    ordered = labels is None and is_sorted(targets)
    with renumbered(rows):
        groups = relate(plain, known, labels, equivalence, n_threads, sorted_by_value=ordered).codes
    if groups.max() == 0:
        return start
    folds, gaussian = Folds(groups), kernel_options("gaussian", "scale", 1, 0.0, equivalence)

    def loss(recipe: Recipe) -> float:
        if recipe.exponent != 1 or recipe.mirror:
            recipe = recipe.measured_on(sample, n_threads)
        shapes = recipe.run(sample, n_threads).shapes
        K = _core.kernel_matrix(
            shapes, None, _core.fit_kernel(shapes, gaussian, n_threads), n_threads
        )
        variance = max(1 - K.mean(), _SAME_SHAPE)
        fits = (solve_by_cholesky(K.copy(), targets, a * variance, True, folds) for a in _ALPHAS)
        return min(float(np.square(fit.held_out - targets).sum()) for fit in fits)

    with renumbered(rows):
        return _descend(start._replace(**{name: _START[name] for name in free}), free, loss)
