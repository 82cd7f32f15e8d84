"""The design of a linear model: its terms, their columns, and what each is tested against."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._support.arrays import Floats, Indices
from .formula import Covariate, Factor, Formula, Variable, column_of, parse
from .samples import combined, first_members, refines

Variables = Mapping[str, Variable]

# The fit takes time in the cube of their number. Studies of many individuals have their own calls.
_MOST_CELLS = 2000


@dataclass(eq=False)
class Term:
    """The core reads the fields up to `covariate`; see ModelTerm in linear_model.hpp."""

    name: str
    n_columns: int = 0
    margins: list[int] = field(default_factory=list)
    error_term: int | None = None
    cells: Indices | None = None
    covariate: Floats | None = None
    factors: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    is_random: bool = False
    # (cells, degrees of freedom). Effects sum to zero within the cells of each margin.
    coding: Floats = field(default_factory=lambda: np.ones((1, 1)))

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(self.factors + self.covariates)


@dataclass(eq=False)
class Design:
    """What the core fits; see LinearDesign in linear_model.hpp."""

    columns: Floats
    terms: list[Term]
    groups: Indices | None = None
    covariance: Floats | None = None


class Model:
    """A formula applied to the variables of n specimens."""

    def __init__(self, formula: Formula, variables: Variables, n: int, random: Any) -> None:
        self.formula, self.variables, self.n = formula, variables, n
        self.factors = {name: v for name, v in variables.items() if isinstance(v, Factor)}
        self.terms = [self._new_term(name, parts) for name, parts in formula.terms.items()]
        self._offsets = {
            name: self._offset(name, v) for name, v in variables.items() if isinstance(v, Covariate)
        }
        self._mark_random(random)
        for term in self.terms:
            self._check_numbers_are_not_labels(term)
            slopes = self.slopes(term, variables, n)
            if term.factors and term.covariates and slopes.shape[1] == 1:
                term.covariate = slopes[:, 0]
            elif term.covariates and term.is_random:
                raise ValueError(f"The random term {term.name} can have only one slope in a cell.")
        for term in self.terms:
            term.margins = [t for t, other in enumerate(self.terms) if self._contains(term, other)]
        for term in sorted(self.terms, key=lambda term: len(term.margins)):
            self._check_cells(term)
            self._code(term)
        for t, term in enumerate(self.terms):
            term.error_term = self._error_term(t)

    def cells(self, term: Term) -> Indices:
        return np.zeros(self.n, np.intp) if term.cells is None else term.cells

    def slopes(self, term: Term, variables: Variables, n: int) -> Floats:
        """The products of the term's covariates, (n, c), which are 1 if it has none."""
        products = np.ones((n, 1))
        for name in term.covariates:
            variable = variables[name]
            assert isinstance(variable, Covariate)
            products = _row_products(products, variable.values - self._offsets[name])
        return products

    def columns(self, term: Term) -> Floats:
        return _row_products(
            term.coding[self.cells(term)], self.slopes(term, self.variables, self.n)
        )

    def new_columns(self, term: Term, variables: Variables, n: int) -> Floats:
        """The term's columns for the n rows of other data."""
        known = {cell: code for code, cell in enumerate(self._level_codes(term))}
        factors = [v for name in term.factors if isinstance(v := variables[name], Factor)]
        cells = list(zip(*(f.codes.tolist() for f in factors), strict=True)) or [()] * n
        if unknown := [cell for cell in cells if cell not in known]:
            where = self._describe(dict(zip(term.factors, unknown[0], strict=True)))
            raise ValueError(f"data asks for {where}, which no specimen had.")
        coded = term.coding[[known[cell] for cell in cells]]
        return _row_products(coded, self.slopes(term, variables, n))

    def span(self, term: Term) -> slice:
        """The term's place among the coefficients, which begin with the intercept."""
        start = 1 + sum(other.n_columns for other in self.terms[: self.terms.index(term)])
        return slice(start, start + term.n_columns)

    def find(self, name: Any, argument: str) -> Term:
        """The term of this name, in which variables may be in any order."""
        if isinstance(name, str) and name.strip():
            spellings = list(parse(name, argument).terms.values())
            for term in self.terms:
                if len(spellings) == 1 and _columns_of(term.variables) == _columns_of(spellings[0]):
                    return term
        known = ", ".join(repr(term.name) for term in self.terms)
        raise ValueError(f"{argument} must name one of the model's terms ({known}), got {name!r}.")

    def _new_term(self, name: str, parts: tuple[str, ...]) -> Term:
        factors = tuple(part for part in parts if part in self.factors)
        cells = combined(*(self.factors[part].codes for part in factors)) if factors else None
        if cells is not None and cells.max() >= _MOST_CELLS:
            raise ValueError(
                f"The term {name} has {cells.max() + 1} levels; the limit is {_MOST_CELLS}. "
                "To keep each individual's specimens together, pass groups= instead."
            )
        covariates = tuple(sorted(set(parts) - set(factors)))
        return Term(name, cells=cells, factors=factors, covariates=covariates)

    def _offset(self, name: str, covariate: Covariate) -> Floats:
        """Centre a covariate unless that changes the model, so that its origin does not matter."""
        present = {frozenset[str]()} | {term.variables for term in self.terms}
        is_free = all(parts - {name} in present for parts in present)
        return covariate.values.mean(axis=0) if is_free else np.zeros(covariate.values.shape[1])

    def _is_nested(self, name: str) -> bool:
        """Whether a factor occurs only within others that also occur without it, as b in a / b."""
        holders = [term for term in self.terms if name in term.variables]
        outside = {part for term in self.terms if term not in holders for part in term.factors}
        return all(outside.intersection(term.factors) for term in holders)

    def _mark_random(self, random: Any) -> None:
        if random is None:
            sets = [frozenset([name]) for name in self.factors if self._is_nested(name)]
        elif isinstance(random, str | list | tuple | set):
            sets = [
                self._random_set(name) for name in ([random] if isinstance(random, str) else random)
            ]
        else:
            raise ValueError(f"random must be a name or a list of names, got {random!r}.")
        for term in self.terms:
            term.is_random = any(parts <= term.variables for parts in sets)

    def _random_set(self, name: Any) -> frozenset[str]:
        for factor in self.factors:
            if name in (factor, column_of(factor)):
                return frozenset([factor])
        term = self.find(name, "random")
        if not term.factors:
            raise ValueError(
                f"random names {name}, which holds numbers. Write C({name}) for a factor."
            )
        return term.variables

    def _check_numbers_are_not_labels(self, term: Term) -> None:
        """A nested design in which a factor is coded by numbers would silently fit slopes."""
        for name in term.covariates:
            variable = self.variables[name]
            assert isinstance(variable, Covariate)
            values = variable.values
            alone = any(other.variables == {name} for other in self.terms)
            if alone and term.cells is not None:
                nested = [
                    part for part in term.factors if all(o.variables != {part} for o in self.terms)
                ]
                is_label = bool(nested) and _is_constant_within(values, term.cells)
            else:
                is_label = not alone and variable.recipe is None and bool((values % 1 == 0).all())
            if is_label:
                raise ValueError(
                    f"{name} holds numbers, so the term {term.name} would fit slopes on it. Write "
                    f"C({name}) if they are labels"
                    + ("." if alone else f", or I({name}) if they are amounts.")
                )

    def _contains(self, term: Term, other: Term) -> bool:
        """Formally, or for a random term also by the data, as lakes contain their basins."""
        if other.variables < term.variables:
            return True
        if term.variables <= other.variables or not term.is_random:
            return False
        if not refines(self.cells(term), self.cells(other)):
            return False
        if other.covariates == term.covariates:
            return True
        slopes = self.slopes(other, self.variables, self.n)
        return not term.covariates and _is_constant_within(slopes, self.cells(term))

    def _level_codes(self, term: Term) -> list[tuple[int, ...]]:
        firsts = first_members(self.cells(term))
        codes = [self.factors[name].codes[firsts].tolist() for name in term.factors]
        return list(zip(*codes, strict=True)) or [()]

    def _describe(self, cell: Mapping[str, int]) -> str:
        return " and ".join(
            f"{name} = {self.factors[name].levels.tolist()[code]!r}" for name, code in cell.items()
        )

    def _check_cells(self, term: Term) -> None:
        """Crossed factors need every combination that their margins have."""
        margins = [self.terms[t] for t in reversed(term.margins)]
        margins = [other for other in margins if set() < set(other.factors) < set(term.factors)]
        if not margins or {name for other in margins for name in other.factors} != set(
            term.factors
        ):
            return
        tables = [(other.factors, self._level_codes(other)) for other in margins]
        present = set(self._level_codes(term))
        for cell in _joined(tables, {}):
            if tuple(cell[name] for name in term.factors) not in present:
                raise ValueError(
                    f"The term {term.name} has an empty cell: no specimen has "
                    f"{self._describe(cell)}. Drop the term or that level, or write a / b if b is "
                    "nested in a."
                )

    def _code(self, term: Term) -> None:
        firsts = first_members(self.cells(term))
        fixed = [np.ones((len(firsts), 0 if term.covariates else 1))]
        for other in (self.terms[t] for t in term.margins):
            if other.covariates == term.covariates:
                fixed.append(other.coding[self.cells(other)[firsts]])
            elif not term.covariates:
                block = self.columns(other)[firsts]
                fixed.append(block / np.maximum(np.abs(block).max(axis=0), np.finfo(float).tiny))
        taken = np.hstack(fixed)
        if taken.shape[1] >= len(firsts):
            others = " and ".join(self.terms[t].name for t in term.margins)
            reason = f"is confounded with {others}" if others else "has one level only"
            raise ValueError(f"The term {term.name} {reason} among these specimens.")
        term.coding = np.linalg.qr(taken, mode="complete")[0][:, taken.shape[1] :]
        term.n_columns = term.coding.shape[1] * self.slopes(term, self.variables, self.n).shape[1]

    def _error_term(self, t: int) -> int | None:
        """The lowest random term whose effects are part of this term's sum of squares."""
        term = self.terms[t]
        above = [
            u
            for u, other in enumerate(self.terms)
            if other.is_random and t in other.margins and other.covariates in ((), term.covariates)
        ]
        lowest = [u for u in above if not set(self.terms[u].margins).intersection(above)]
        if len(lowest) > 1:
            names = " and ".join(self.terms[u].name for u in lowest)
            raise ValueError(
                f"The term {term.name} lies under both random terms {names}, so it has no single "
                "error term. Take one out of random=, or average the specimens over it."
            )
        return lowest[0] if lowest else None


def _columns_of(variables: Any) -> set[str]:
    return set(map(column_of, variables))


def _row_products(a: Floats, b: Floats) -> Floats:
    return (a[:, :, np.newaxis] * b[:, np.newaxis, :]).reshape(len(a), -1)


def _is_constant_within(values: Floats, cells: Indices) -> bool:
    return np.array_equal(values[first_members(cells)][cells], values)


def _joined(
    tables: list[tuple[tuple[str, ...], list[tuple[int, ...]]]], chosen: dict[str, int]
) -> Iterator[dict[str, int]]:
    """The combinations of levels that agree with a row of every table."""
    if not tables:
        yield chosen
        return
    (names, rows), *rest = tables
    for row in rows:
        cell = dict(zip(names, row, strict=True))
        if all(chosen.get(name, code) == code for name, code in cell.items()):
            yield from _joined(rest, chosen | cell)
