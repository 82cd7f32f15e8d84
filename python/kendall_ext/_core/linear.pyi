from collections.abc import Sequence
from enum import Enum

from .._statistics.design import Design
from .._support.arrays import Floats, Indices
from .geometry import MeanOptions

class SumOfSquares(Enum):
    sequential = 1
    hierarchical = 2
    marginal = 3

class ErrorStratum(Enum):
    residuals = 0
    error_term = 1
    between_groups = 2
    within_groups = 3

class TangentSample:
    mean: Floats
    logs: Floats
    log_sizes: Floats
    converged: bool

class AnovaResult:
    df: Indices
    ss: Floats
    f: Floats
    z: Floats
    pvalue: Floats
    strata: list[ErrorStratum]
    residual_df: int
    residual_ss: float
    total_ss: float
    coefficients: Floats
    leverages: Floats

class Comparisons:
    z: Floats
    pvalue: Floats
    adjusted_pvalue: Floats

class Significance:
    z: float
    pvalue: float

def tangent_sample(X: Floats, search: MeanOptions, n_threads: int) -> TangentSample: ...
def linear_anova(
    responses: Floats,
    design: Design,
    ss_type: SumOfSquares,
    n_permutations: int,
    seed: int,
    n_threads: int,
) -> AnovaResult: ...
def test_contrasts(
    responses: Floats,
    design: Design,
    weights: Floats,
    error_terms: Sequence[int | None],
    n_permutations: int,
    seed: int,
    n_threads: int,
) -> Comparisons: ...
def test_resemblance(
    rows: Floats,
    groups: Indices,
    strata: Indices | None,
    n_permutations: int,
    seed: int,
    n_threads: int,
) -> Significance: ...
def test_zero_mean(
    rows: Floats, n_permutations: int, seed: int, n_threads: int
) -> Significance: ...
def test_greater_variance(
    first: Floats, second: Floats, n_permutations: int, seed: int, n_threads: int
) -> Significance: ...
def compare_spreads(
    squares: Floats,
    leverages: Floats,
    groups: Indices,
    n_permutations: int,
    seed: int,
    n_threads: int,
) -> Comparisons: ...
