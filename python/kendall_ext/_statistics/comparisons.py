"""Comparisons between each two groups of a fitted linear model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support.arrays import Floats, Indices
from .design import Design, Model, Term
from .formula import Covariate
from .results import Table
from .samples import Permutations, combined, first_members, group_means

_MOST_GROUPS = 200  # They make 19,900 pairs, and each pair is a test.
_FITTED_EXACTLY = 1 - 1e-8  # A specimen of this leverage has no residual.


@dataclass(frozen=True, eq=False)
class Disparity:
    """How much each group varies about a model.

    Attributes
    ----------
    table : dict of arrays
        ``group``, ``n``, ``variance`` (the mean squared residual, or Procrustes variance) and
        ``unbiased``, which allows for the degrees of freedom that the model took from the group.
    pairwise : dict of arrays
        ``first``, ``second``, the ``difference`` of their unbiased variances, ``z``, ``pvalue``
        (adjusted for the number of pairs) and ``raw_pvalue``.
    """

    table: Table
    pairwise: Table

    def __repr__(self) -> str:
        return f"{self.table}\n\n{self.pairwise}"


def cell_labels(model: Model, factors: tuple[str, ...], cells: Indices) -> NDArray[Any]:
    """The levels of one factor, or those of several joined by colons."""
    firsts = first_members(cells)
    labels = [model.factors[name].levels[model.factors[name].codes[firsts]] for name in factors]
    if len(labels) == 1:
        return labels[0]
    return np.array([":".join(map(str, parts)) for parts in zip(*labels, strict=True)])


def _pairs(count: int, name: str) -> tuple[Indices, ...]:
    if not 2 <= count <= _MOST_GROUPS:
        raise ValueError(f"{name} has {count} level(s); comparisons take 2 to {_MOST_GROUPS}.")
    return np.triu_indices(count, 1)


def _pair_table(
    labels: NDArray[Any], measures: dict[str, Floats], tests: "_core.Comparisons"
) -> Table:
    first, second = np.triu_indices(len(labels), 1)
    pvalues = {"z": tests.z, "pvalue": tests.adjusted_pvalue, "raw_pvalue": tests.pvalue}
    return Table({"first": labels[first], "second": labels[second], **measures, **pvalues})


def _cell_weights(model: Model, term: Term, width: int) -> Floats:
    """The coefficients' weights in each cell's least-squares mean, or in its slope.

    Other factors drop out, since their effects sum to zero. Other covariates are at their means.
    """
    firsts = first_members(model.cells(term))
    weights = np.zeros((len(firsts), width))
    means = {
        name: Covariate(v.values.mean(axis=0, keepdims=True))
        for name, v in model.variables.items()
        if isinstance(v, Covariate)
    }
    for t, other in enumerate(model.terms):
        if t in term.margins and not term.covariates:
            weights[:, model.span(other)] = model.columns(other)[firsts]
        elif {*other.factors} <= {*term.factors} or t in term.margins:
            if not {*term.covariates} <= {*other.covariates}:
                continue
            rest = Term("", covariates=tuple(sorted({*other.covariates} - {*term.covariates})))
            coded = other.coding[model.cells(other)[firsts]]
            weights[:, model.span(other)] = np.kron(coded, model.slopes(rest, means, 1))
    return weights


def _error_term(model: Model, term: Term, contrast: Floats) -> int | None:
    """The coarsest random term that a difference averages over."""
    own = {model.terms.index(term), *term.margins}
    involved = np.abs(contrast) > 1e-12 * np.abs(contrast).max()
    errors = {
        other.error_term
        for t, other in enumerate(model.terms)
        if t in own and involved[model.span(other)].any() and other.error_term not in own
    }
    return min(
        (u for u in errors if u is not None), key=lambda u: len(model.terms[u].coding), default=None
    )


def pairwise(
    model: Model,
    design: Design,
    logs: Floats,
    coefficients: Floats,
    term: Term,
    draws: Permutations,
) -> Table:
    if term.cells is None or (term.covariates and term.covariate is None):
        raise ValueError(
            f"term must hold factors and at most one covariate, such as 'sex' or 'log_size:sex', "
            f"not {term.name!r}."
        )
    first, second = _pairs(len(term.coding), term.name)
    weights = _cell_weights(model, term, len(coefficients))
    contrasts = weights[first] - weights[second]
    errors = [_error_term(model, term, contrast) for contrast in contrasts]
    tests = _core.test_contrasts(logs, design, contrasts, errors, *draws)

    # With no more coordinates than groups, the table of pairs stays small.
    vectors = np.linalg.qr((weights @ coefficients).T)[1].T
    measures = {"distance": np.linalg.norm(vectors[first] - vectors[second], axis=1)}
    if term.covariates:
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        units = vectors / np.maximum(lengths, np.finfo(float).tiny)
        apart, along = (np.linalg.norm(units[first] + s * units[second], axis=1) for s in (-1, 1))
        measures["angle"] = np.degrees(2 * np.arctan2(apart, along))
    return _pair_table(cell_labels(model, term.factors, term.cells), measures, tests)


def disparity(
    squares: Floats,
    leverages: Floats,
    units: Indices | None,
    labels: NDArray[Any],
    codes: Indices,
    draws: Permutations,
) -> Disparity:
    """From the residuals' squared lengths. Related specimens of one group count as one."""
    first, second = _pairs(len(labels), "groups")
    sizes = np.bincount(codes)
    variances = np.bincount(codes, squares) / sizes
    if units is not None:
        rows = combined(units, codes)
        squares = group_means(squares[:, np.newaxis], rows)[:, 0]
        leverages, codes = np.bincount(rows, leverages).astype(float), codes[first_members(rows)]
    free = leverages < _FITTED_EXACTLY
    squares, leverages, codes = squares[free], leverages[free], codes[free]
    counts = np.bincount(codes, minlength=len(labels))
    if not counts.all():
        raise ValueError(
            f"The model fits the specimens of {labels.tolist()[counts.argmin()]!r} exactly, so "
            "that group has no disparity. Leave it out."
        )
    unbiased = np.bincount(codes, squares / (1 - leverages)) / counts
    tests = _core.compare_spreads(squares, leverages, codes, *draws)
    return Disparity(
        Table({"group": labels, "n": sizes, "variance": variances, "unbiased": unbiased}),
        _pair_table(labels, {"difference": unbiased[first] - unbiased[second]}, tests),
    )
