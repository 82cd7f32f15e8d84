"""Tests of whether two samples of shapes differ."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from .._support.parameters import as_equivalence, member
from .. import _core
from .._support.arrays import as_shapes
from .._support.iteration import permutation_seed, warn_unless
from .._support.parameters import Seed, choice, integer, kernel_options, threads



class TwoSampleResult(NamedTuple):
    """The statistic of a test and its permutation p-value."""

    statistic: float
    pvalue: float


def two_sample_test(
    X: ArrayLike,
    Y: ArrayLike,
    method: str = "goodall",
    n_permutations: int = 9999,
    random_state: Seed = None,
    *,
    kernel: str = "gaussian",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1.0,
    size_weight: float = 0.0,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> TwoSampleResult:
    """A permutation test of whether the shapes X and Y come from one population.

    Parameters
    ----------
    method : {"goodall", "hotelling", "james", "mmd"}
        The first three compare mean shapes in the tangent space at the pooled Fréchet mean:
        Goodall's F weighs all directions alike, Hotelling's F uses the pooled covariance, and
        James's statistic each sample's own. "mmd" is the unbiased squared maximum mean
        discrepancy, which also sees differences beyond the mean.
    n_permutations : int
        The number B of random relabellings.
    random_state : int, Generator or RandomState, optional
        A seed gives the same permutations with any number of threads.
    kernel, gamma, degree, coef0, size_weight
        The kernel of "mmd"; see `kernel_matrix`. ``gamma="scale"`` uses the pooled shapes.

    Returns
    -------
    TwoSampleResult
        ``statistic``, and ``pvalue`` = (b + 1)/(B + 1), where b relabellings reach the statistic.
    """
    result = _core.two_sample_test(
        as_shapes(X, "X", n_dim)[0],
        as_shapes(Y, "Y", n_dim)[0],
        member(method, "method", _core.TwoSampleMethod),
        integer(n_permutations, "n_permutations", minimum=1),
        permutation_seed(random_state),
        kernel_options(kernel, gamma, degree, coef0, as_equivalence(allow_reflection, size_weight)),
        threads(n_jobs),
    )
    warn_unless(result.converged, "The pooled mean", stacklevel=3, advice="the shapes are too spread out")
    return TwoSampleResult(result.statistic, result.pvalue)
