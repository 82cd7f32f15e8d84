"""Repeated measurements of the same individuals: how well they agree, and their means."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._geometry.replicates import find_replicates
from .._support.arrays import Floats, Indices, as_shapes
from .._support.iteration import warn_unless
from .._support.parameters import Seed, as_equivalence, threads
from .design import Design, Term
from .results import PermutationResult, Table, anova_table, f_ratio
from .samples import (
    Permutations,
    first_members,
    group_means,
    levels_and_codes,
    permutations,
    sum_of_squares,
    tangent_sample,
)

_MEAN_TOLERANCE = 1e-10  # As in frechet_mean.
_MOST_STEPS = 1000
_MOST_ROUNDS = 1000  # More are likelier the specimens' own ids.


@dataclass(frozen=True, repr=False)
class MeasurementError(PermutationResult):
    """The result of `measurement_error`.

    Attributes
    ----------
    statistic, pvalue, z : float
        The F ratio and the test of whether individuals differ by more than the error.
    repeatability : float
        The share of the variance that lies between individuals (the intraclass correlation).
        Bias between rounds counts as error.
    table : dict of arrays
        As in `shape_anova`, with the terms "individual", "round" if given, and "Residuals".
    """

    repeatability: float
    table: Table

    def __repr__(self) -> str:
        return f"{self.table}\nrepeatability: {self.repeatability:.4g}"


def _individuals(X: Any, groups: ArrayLike | None, n: int, **options: Any) -> Indices:
    return (
        find_replicates(X, **options)
        if groups is None
        else levels_and_codes(groups, "groups", n)[1]
    )


def _round_effect(
    within: Floats, individuals: Indices, rounds: Indices, draws: Permutations
) -> "_core.AnovaResult":
    """Fits the rounds to each measurement's deviation from its individual's mean."""
    count = int(rounds.max())
    if not 0 < count < _MOST_ROUNDS:
        raise ValueError(f"rounds must have 2 to {_MOST_ROUNDS} levels, but has {count + 1}.")
    columns = (rounds[:, np.newaxis] == np.arange(count)).astype(float)
    columns -= group_means(columns, individuals)[individuals]
    if np.linalg.matrix_rank(columns) < count:
        raise ValueError(
            "rounds is confounded with groups: too few individuals are in several rounds."
        )
    design = Design(columns, [Term("round", count)], individuals)
    return _core.linear_anova(within, design, _core.SumOfSquares.hierarchical, *draws)


def measurement_error(
    X: Any,
    groups: ArrayLike | None = None,
    rounds: ArrayLike | None = None,
    *,
    n_permutations: int = 999,
    random_state: Seed = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> MeasurementError:
    """How repeatable the shapes X are, and whether rounds of digitising differ systematically.

    Parameters
    ----------
    groups : array of shape (n,), optional
        The individual of each measurement. By default, what `find_replicates` finds.
    rounds : array of shape (n,), optional
        The session, observer or device of each measurement.
    n_permutations : int
    random_state : int, Generator or RandomState, optional
    """
    draws = permutations(n_permutations, random_state, n_jobs)
    shapes = as_shapes(X, "X", n_dim)[0]
    logs, n = (
        tangent_sample(shapes, as_equivalence(allow_reflection), draws.n_threads).logs,
        len(shapes),
    )
    individuals = _individuals(
        X, groups, n, allow_reflection=allow_reflection, n_dim=n_dim, n_jobs=n_jobs
    )
    sizes = np.bincount(individuals)
    if not 2 <= len(sizes) < n:
        raise ValueError(
            f"The {n} specimens in X are of {len(sizes)} individual(s). groups must name at least "
            "2, and some of them more than once."
        )
    logs -= logs.mean(axis=0)
    within = logs - group_means(logs, individuals)[individuals]
    total, error = sum_of_squares(logs), sum_of_squares(within)
    df, error_df = len(sizes) - 1, n - len(sizes)
    between = max(total - error, 0.0)
    typical_size = (n - np.sum(sizes**2) / n) / df
    signal = max(between / df - error / error_df, 0.0) / typical_size
    repeatability = float(signal / (signal + error / error_df))

    rows, strata = [], None  # Each has a name, df, ss, z and a p-value.
    if rounds is not None:
        strata = levels_and_codes(rounds, "rounds", n)[1]
        bias = _round_effect(within, individuals, strata, draws)
        rows.append(("round", int(bias.df[0]), float(bias.ss[0]), bias.z[0], bias.pvalue[0]))
        error, error_df = bias.residual_ss, error_df - int(bias.df[0])
        if error_df < 1:
            raise ValueError("Too few specimens were measured again to tell rounds from error.")
        between = max(
            total - sum_of_squares(group_means(logs, strata), np.bincount(strata)) - error, 0.0
        )
    del within
    test = _core.test_resemblance(logs, individuals, strata, *draws)
    names, dfs, sums, z, pvalues = zip(
        ("individual", df, between, test.z, test.pvalue), *rows, strict=True
    )
    f = [f_ratio(ss, own, error, error_df, total) for ss, own in zip(sums, dfs, strict=True)]
    table = anova_table(
        [*names, "Residuals"], [*dfs, error_df], [*sums, error], total, f, z, pvalues
    )
    return MeasurementError(f[0], test.pvalue, test.z, repeatability, table)


def average_replicates(
    X: Any,
    groups: ArrayLike | None = None,
    *,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """One configuration for each group of specimens, in the order of ``np.unique(groups)``.

    It has the group's Fréchet mean shape and mean centroid size, is centred, and faces the group's
    first specimen. Without `groups`, they are those of `find_replicates`, in the order of X.
    """
    equivalence, n_threads = as_equivalence(allow_reflection), threads(n_jobs)
    shapes = as_shapes(X, "X", n_dim)[0]
    sizes, n = _core.centroid_size(shapes, n_threads), len(shapes)
    codes = _individuals(
        X, groups, n, allow_reflection=allow_reflection, n_dim=n_dim, n_jobs=n_jobs
    )
    firsts = shapes[first_members(codes)]
    means, converged = _core.preshape(firsts, False, n_threads), False
    for _ in range(_MOST_STEPS):  # All groups step towards their means together.
        logs = _core.log_map(means[codes], shapes, equivalence, n_threads)
        steps = group_means(logs.reshape(n, -1), codes)
        if converged := bool(np.linalg.norm(steps, axis=1).max() <= _MEAN_TOLERANCE):
            break
        means = _core.exp_map(means, steps.reshape(means.shape), n_threads)
    warn_unless(converged, "A group's mean", stacklevel=3, advice="its shapes are too spread out")
    means = _core.align(means, firsts, True, equivalence, n_threads)
    return means * group_means(sizes[:, np.newaxis], codes)[:, :, np.newaxis]
