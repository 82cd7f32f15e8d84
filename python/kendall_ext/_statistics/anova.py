"""Linear models of shape: the Procrustes ANOVA."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._geometry.replicates import known_groups
from .._support.arrays import Floats, Indices, as_shapes
from .._support.parameters import Seed, as_equivalence, integer
from .._support.threads import serial_blas
from . import comparisons
from .design import Design, Model
from .formula import as_columns, check_row_order, mentions, parse, read_again, read_variable
from .results import Table, anova_table
from .samples import (
    Permutations,
    check_sizes_vary,
    combined,
    levels_and_codes,
    permutations,
    refines,
    shapes_at,
    tangent_sample,
)
from .tip_errors import with_tip_errors
from .trees import Phylogeny, as_phylogeny, species_ids
from .units import related_units

_THREADED_FROM = 700  # With fewer species, BLAS's threads cost more than they save.
_STRATA = {
    "residuals": "Residuals",
    "between_groups": "the variation between groups of related specimens",
    "within_groups": "the variation within groups of related specimens",
}


class ShapeAnova:
    """A linear model of shape, as `shape_anova` returns it.

    Attributes
    ----------
    table : dict of arrays
        ``term``, ``df``, ``ss``, ``r2``, ``f``, ``z`` and ``pvalue``, with a last row "Residuals".
    statistic, pvalue : ndarray
        The F ratio and the p-value of each term.
    tested_against : dict
        For each term, the variation that its F ratio and its test take as the error.
    mean : ndarray of shape (k, m)
        The Fréchet mean, in whose tangent space the model lies.
    """

    def __init__(
        self,
        sample: "_core.TangentSample",
        model: Model,
        design: Design,
        ss_type: _core.SumOfSquares,
        draws: Permutations,
        tree: Phylogeny | None = None,
    ) -> None:
        if design.groups is None or design.covariance is None or tree is None:
            fit = tests = _core.linear_anova(sample.logs, design, ss_type, *draws)
        else:
            fit = _core.linear_anova(sample.logs, design, ss_type, 1, draws.seed, draws.n_threads)
            with serial_blas(draws.n_threads == 1 or len(tree.tips) < _THREADED_FROM):
                design = with_tip_errors(
                    design, sample.logs, design.groups, design.covariance, tree
                )
            tests = _core.linear_anova(sample.logs, design, ss_type, *draws)
        names = [term.name for term in model.terms]
        df, ss = np.append(fit.df, fit.residual_df), np.append(fit.ss, fit.residual_ss)
        self.table = anova_table(
            [*names, "Residuals"], df, ss, fit.total_ss, fit.f, tests.z, tests.pvalue
        )
        self.statistic, self.pvalue, self.mean = fit.f, tests.pvalue, sample.mean
        self.tested_against = {
            term.name: _STRATA[stratum.name] if term.error_term is None else names[term.error_term]
            for term, stratum in zip(model.terms, fit.strata, strict=True)
        }
        self._logs, self._model, self._design, self._draws = sample.logs, model, design, draws
        self._coefficients, self._leverages = fit.coefficients, fit.leverages

    def __repr__(self) -> str:
        notes = [
            f"{term} is tested against {error}."
            for term, error in self.tested_against.items()
            if error != "Residuals"
        ]
        return "\n".join([str(self.table), *notes])

    def pairwise(self, term: str) -> Table:
        """Compare each two levels of a term, such as "lake", "sex:site" or "log_size:sex".

        A term of factors compares least-squares means, with covariates at their means. A term with
        a covariate compares slopes.

        Returns
        -------
        dict of arrays
            ``first``, ``second``, the ``distance`` between their means or slopes (which is what
            is tested), for slopes their ``angle`` in degrees, ``z``, ``pvalue`` (adjusted for the
            number of pairs) and ``raw_pvalue``.
        """
        found = self._model.find(term, "term")
        return comparisons.pairwise(
            self._model, self._design, self._logs, self._coefficients, found, self._draws
        )

    def disparity(self, groups: str | ArrayLike) -> comparisons.Disparity:
        """Compare how much groups vary about the model.

        `groups` names a term of factors, or holds a label for each specimen.
        """
        if self._design.covariance is not None:
            raise ValueError("disparity needs independent specimens, so a fit without tree=.")
        if isinstance(groups, str):
            term = self._model.find(groups, "groups")
            if term.cells is None or term.covariates:
                raise ValueError(f"groups must name a term of factors, not {groups!r}.")
            codes, labels = (
                term.cells,
                comparisons.cell_labels(self._model, term.factors, term.cells),
            )
        else:
            labels, codes = levels_and_codes(groups, "groups", self._model.n)
        residuals = self._logs - self._coefficients[0]
        residuals -= self._design.columns @ self._coefficients[1:]
        squares = np.einsum("ij,ij->i", residuals, residuals)
        return comparisons.disparity(
            squares, self._leverages, self._design.groups, labels, codes, self._draws
        )

    def predict(self, data: Any) -> Floats:
        """The model's preshapes, (n, k, m), for the rows of `data`.

        It needs each variable of the formula, ``log_size`` included; a single value holds for all
        rows. A random factor may be left out, which predicts the mean over its levels.
        """
        model, columns = self._model, as_columns(data)
        used = {
            name: [column for column in columns if mentions(name, column)]
            for name in model.variables
        }
        needed = {name for term in model.terms if not term.is_random for name in term.variables}
        names = [name for name in model.variables if used[name] or name in needed]
        n = max((np.size(columns[column]) for name in names for column in used[name]), default=1)
        if n == 0:
            raise ValueError("data has no rows.")
        variables = {
            name: read_again(name, model.variables[name], model.formula, columns, n)
            for name in names
        }
        rows = np.tile(self._coefficients[0], (n, 1))
        for term in model.terms:
            if term.variables <= variables.keys():
                rows += model.new_columns(term, variables, n) @ self._coefficients[model.span(term)]
        return shapes_at(self.mean, rows, self._draws.n_threads)

    def adjusted(self, terms: str | Sequence[str]) -> Floats:
        """The specimens as preshapes, (n, k, m), without the fitted effects of these terms.

        Removing "log_size" brings each to the mean size, and removing a factor to the mean over
        its levels. An interaction stays unless it is named too.
        """
        model, rows = self._model, self._logs.copy()
        names = terms if isinstance(terms, list | tuple | set | np.ndarray) else [terms]
        for term in dict.fromkeys(model.find(name, "terms") for name in names):
            rows -= model.columns(term) @ self._coefficients[model.span(term)]
        return shapes_at(self.mean, rows, self._draws.n_threads)


def _species(X: Any, tree: Any, ids: ArrayLike | None, n: int) -> tuple[Indices, Phylogeny]:
    """Each specimen's tip and the tree, whose tips are in its own order and not that of X."""
    names, codes = np.unique(species_ids(X, ids, n), return_inverse=True)
    phylogeny = as_phylogeny(tree, names.tolist())
    order = np.argsort(phylogeny.tips)
    return np.argsort(order)[codes], replace(phylogeny, tips=phylogeny.tips[order])


def _units(
    shapes: Floats,
    model: Model,
    columns: Floats,
    known: Indices | None,
    are_given: bool,
    equivalence: _core.Equivalence,
    n_threads: int,
) -> Indices | None:
    """The groups of related specimens, unless the model has a term for them."""
    factors = [factor.codes for factor in model.factors.values()]
    cells = combined(*factors) if factors else None
    units = related_units(shapes, known, cells, columns, equivalence, n_threads)
    for term in model.terms:
        if units is None or term.cells is None or term.covariates or not refines(term.cells, units):
            continue
        if are_given and not term.is_random:
            raise ValueError(
                f"Each level of {term.name} lies within one of the groups, so no independent "
                f"specimens are left to test it. If {term.name} stands for those groups, leave out "
                "groups=."
            )
        return None
    return units


def shape_anova(
    X: Any,
    formula: str,
    data: Any = None,
    ss_type: int = 2,
    *,
    random: str | Sequence[str] | None = None,
    groups: ArrayLike | None = None,
    tree: Any = None,
    ids: ArrayLike | None = None,
    n_permutations: int = 999,
    random_state: Seed = None,
    allow_reflection: bool = False,
    n_dim: int | None = None,
    n_jobs: int | None = None,
) -> ShapeAnova:
    """Fit a linear model to shapes X, and test each term by permuting residuals.

    Parameters
    ----------
    formula : str
        A right-hand side, such as ``"log_size * sex + basin / lake"``. ``log_size`` is the
        logarithm of centroid size, unless `data` has such a column.
    data : dict of arrays or data frame, optional
        A row for each specimen, in the order of X. Numbers are covariates, unless written ``C(x)``.
    ss_type : {1, 2, 3}
        Each term is adjusted for the terms before it, for those that do not contain it, or for all.
    random : str or list of str, optional
        The factors whose levels are a sample, such as lakes or individuals. A term that contains
        one is the error for the terms within it. By default nested factors are random; ``[]`` makes
        all fixed.
    groups : array of shape (n,), optional
        Equal for related specimens. `find_replicates` adds equal ids and near-copies.
    tree : path, Newick text or DendroPy tree, optional
        Fits the species' mean shapes by generalised least squares under Brownian motion. The
        tests also allow for an error in each species' mean, and for rates that differ by term.
    ids : array of shape (n,), optional
        By default those of X. With a tree, they name each specimen's tip.
    n_permutations : int
    random_state : int, Generator or RandomState, optional
        A seed gives the same result with any number of threads.

    Returns
    -------
    ShapeAnova
        With ``table``, ``pairwise``, ``disparity``, ``predict`` and ``adjusted``.
    """
    kind = _core.SumOfSquares(integer(ss_type, "ss_type", minimum=1, maximum=3))
    draws = permutations(n_permutations, random_state, n_jobs)
    equivalence, parsed = as_equivalence(allow_reflection), parse(formula)
    shapes = as_shapes(X, "X", n_dim)[0]
    sample, n = tangent_sample(shapes, equivalence, draws.n_threads), len(shapes)

    columns = as_columns(data)
    check_row_order(data, getattr(X, "ids", None) if ids is None else ids, formula)
    names = dict.fromkeys(name for parts in parsed.terms.values() for name in parts)
    if "log_size" not in columns and any(mentions(name, "log_size") for name in names):
        check_sizes_vary(sample)
        columns["log_size"] = sample.log_sizes
    model = Model(
        parsed, {name: read_variable(name, parsed, columns, n) for name in names}, n, random
    )
    design = Design(np.hstack([np.empty((n, 0)), *map(model.columns, model.terms)]), model.terms)
    phylogeny = None
    if tree is None:
        known = known_groups(X, n, groups, ids)
        design.groups = _units(
            shapes, model, design.columns, known, groups is not None, equivalence, draws.n_threads
        )
    else:
        design.groups, phylogeny = _species(X, tree, ids, n)
        design.covariance = phylogeny.covariance()
        if groups is not None and not refines(
            levels_and_codes(groups, "groups", n)[1], design.groups
        ):
            raise ValueError(
                "groups joins specimens of different species, which tree= relates itself."
            )
    return ShapeAnova(sample, model, design, kind, draws, phylogeny)
