"""What the statistical tests return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.5g}"
    return str(value)


class Table(dict[str, NDArray[Any]]):
    """Named columns of equal length: a dict of arrays, which `pandas.DataFrame` accepts.

    It prints as a table. A cell that does not apply holds NaN and prints as a blank.
    """

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        super().__init__({name: np.asarray(values) for name, values in columns.items()})
        if len({len(values) for values in self.values()}) > 1:
            raise ValueError("The columns of a table must have the same length.")

    def __repr__(self) -> str:
        columns = []
        for name, values in self.items():
            cells = [name, *map(_cell, values)]
            width = max(map(len, cells))
            pad = str.rjust if values.dtype.kind in "iuf" else str.ljust
            columns.append([pad(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise show it as a dict."""
        printer.text(repr(self))


@dataclass(frozen=True)
class PermutationResult:
    """The result of a permutation test. A test with more to report adds fields in a subclass.

    Attributes
    ----------
    statistic : float
    pvalue : float
        (b + 1)/(B + 1), where b of B permutations are as extreme as the data.
    z : float
        The effect size: the statistic's standard score among the permuted values, after a
        Box–Cox transformation that makes those nearly normal.
    """

    statistic: float
    pvalue: float
    z: float


def anova_table(
    terms: Sequence[str],
    df: ArrayLike,
    ss: ArrayLike,
    total: float,
    f: ArrayLike,
    z: ArrayLike,
    pvalue: ArrayLike,
) -> Table:
    """An analysis of variance. The last rows, for which there is no test, are filled with NaN."""
    tests = {"f": f, "z": z, "pvalue": pvalue}
    blank = np.full(len(terms) - np.size(f), np.nan)
    return Table(
        {"term": terms, "df": df, "ss": ss, "r2": np.divide(ss, total)}
        | {name: np.append(values, blank) for name, values in tests.items()}
    )


def f_ratio(ss: float, df: int, error_ss: float, error_df: int, total: float) -> float:
    """The ratio of two mean squares, in which rounding error counts as 0, and 0/0 as 0."""
    negligible = 1e-13 * total
    if error_ss > negligible:
        return ss / df / (error_ss / error_df)
    return np.inf if ss > negligible else 0.0
