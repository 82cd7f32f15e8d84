"""Reads a formula through formulaic, and takes its variables from a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, Indices, as_vector
from .._support.extras import import_extra
from .samples import as_column, levels_and_codes, spelt_twice

Columns = Mapping[str, Any]

_AS_FACTOR = re.compile(r"C\(\s*(?:`([^`]+)`|(\w+))\s*\)")
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
_NO_VALUE = {"?", "n/a", "#n/a", "nan", "<na>"}  # Not "NA" or "-", which can be a place or a sign.


class Formula(NamedTuple):
    terms: dict[str, tuple[str, ...]]  # The variables of each, with main effects first.
    computed: frozenset[str]  # The variables that are expressions, not columns.


@dataclass(frozen=True, eq=False)
class Factor:
    levels: NDArray[Any]
    codes: Indices
    recipe: Any = None  # formulaic's ModelSpec, if it is computed.


@dataclass(frozen=True, eq=False)
class Covariate:
    values: Floats  # (n, c); only an expression such as poly(x, 2) has several columns.
    recipe: Any = None


Variable = Factor | Covariate


def _formulaic() -> Any:
    return import_extra("formulaic", "models", "A formula")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def parse(formula: Any, name: str = "formula") -> Formula:
    if not isinstance(formula, str):
        raise ValueError(f"{name} must be text such as 'log_size + sex', got {formula!r}.")
    return _parse(formula, name)


@lru_cache(maxsize=64)
def _parse(formula: str, name: str) -> Formula:
    formulaic = _formulaic()
    text = formula.strip().removeprefix("~")
    if "~" in text:
        raise ValueError(f"{name} takes only the right-hand side of {formula!r}; X is the left.")
    if "|" in text:
        raise ValueError(f"{name} cannot hold '|'. Name random factors in random= instead.")
    try:
        parsed = list(formulaic.Formula(text))
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        raise ValueError(f"{name} {formula!r} cannot be read: {_first_line(error)}") from error
    terms = [term for term in parsed if str(term) != "1"]
    if len(terms) == len(parsed):
        raise ValueError(f"{name} must keep the intercept, which is the mean shape: {formula!r}.")
    methods = {factor.expr: factor.eval_method.value for term in terms for factor in term.factors}
    if "literal" in methods.values():
        raise ValueError(f"{name} {formula!r} holds a constant; put arithmetic inside I(...).")
    return Formula(
        {str(term): tuple(factor.expr for factor in term.factors) for term in terms},
        frozenset(expr for expr, method in methods.items() if method == "python"),
    )


def as_columns(data: Any) -> dict[str, Any]:
    """The columns of a dict, a data frame or a structured array. Rows are matched by position."""
    if data is None:
        return {}
    if isinstance(data, np.ndarray):
        names = data.dtype.names
    else:
        names = data.keys() if isinstance(data, Mapping) else getattr(data, "columns", None)
    if names is None:
        raise ValueError(
            f"data must be a dict of columns or a data frame, not {type(data).__name__}."
        )
    return {str(name): data[name] for name in names}


def check_row_order(data: Any, ids: Any, formula: str) -> None:
    """Refuses a table that names the same specimens as `ids`, but in another order."""
    if ids is None or np.ndim(ids) != 1:
        return
    lists = {f"column {k!r}": v for k, v in as_columns(data).items() if not mentions(formula, k)}
    index = getattr(data, "index", None)
    if hasattr(index, "dtype") and type(index).__name__ != "RangeIndex":
        lists["index"] = index
    wanted, clash = np.asarray(ids).astype(str), None
    for name, values in lists.items():
        listed = as_column(values)
        if listed.shape != wanted.shape:
            continue
        listed = listed.astype(str)
        if np.array_equal(listed, wanted):
            return
        if np.array_equal(np.sort(listed), np.sort(wanted)):
            row = int(np.argmax(listed != wanted))
            clash = f"specimen {row} is '{wanted[row]}', but its {name} has '{listed[row]}' there"
    if clash:
        raise ValueError(f"data is not in the order of X: {clash}. Put its rows in that order.")


def column_of(variable: str) -> str:
    """The column behind a variable: x for both x and C(x)."""
    match = _AS_FACTOR.fullmatch(variable)
    return (match[1] or match[2]) if match else variable


def mentions(expression: str, column: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(column)}(?!\w)", expression) is not None


def _from_column(variable: str, columns: Columns, n: int) -> Variable:
    name = column_of(variable)
    if name not in columns:
        known = ", ".join(map(repr, columns)) or "none"
        raise ValueError(f"The formula names {name!r}, which is not a column of data ({known}).")
    source = columns[name]
    values = as_column(source)
    if np.ma.is_masked(source):
        raise ValueError(f"{name} is missing for specimen {np.ma.getmaskarray(source).argmax()}.")
    if values.ndim == 0:
        values = np.full(n, values)
    if values.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold labels or real numbers, not {values.dtype}.")
    is_number = values.dtype.kind in "iuf" or (
        values.dtype.kind == "O"
        and all(isinstance(value, Real) and not isinstance(value, bool) for value in values.flat)
    )
    if is_number and variable == name and str(getattr(source, "dtype", "")) != "category":
        return Covariate(as_vector(values, name, n)[:, np.newaxis])
    return Factor(*levels_and_codes(values, name, n))


def _check_text_is_labels(name: str, factor: Factor) -> None:
    """A spreadsheet's stray entry would silently add a level, or turn a covariate into a factor."""
    labels = [str(level) for level in factor.levels.tolist()]
    advice = f"If they are labels as they stand, write C({name})."
    mostly_numbers = (
        np.array([bool(_NUMBER.fullmatch(s)) for s in labels])[factor.codes].mean() > 0.5
    )
    odd = [code for code, s in enumerate(labels) if s.strip().casefold() in _NO_VALUE]
    problem = "is missing"
    if mostly_numbers and not odd:
        odd = [code for code, s in enumerate(labels) if not s.strip().lstrip("-+").isdigit()]
        odd.sort(key=lambda code: bool(_NUMBER.fullmatch(labels[code])))  # The cause comes first.
        problem = "holds numbers as text, as"
    if odd:
        specimen = np.argmax(factor.codes == odd[0])
        raise ValueError(f"{name} {problem} for specimen {specimen} ({labels[odd[0]]!r}). {advice}")
    if clash := spelt_twice(factor.levels, factor.codes, str.casefold):
        raise ValueError(f"{name} has {clash}, which differ only in case. {advice}")


def _from_expression(expression: str, columns: Columns, n: int, recipe: Any) -> Variable:
    formulaic = _formulaic()
    used = {}
    for name in filter(lambda name: mentions(expression, name), columns):
        found = _from_column(name, columns, n)
        used[name] = (
            found.values[:, 0] if isinstance(found, Covariate) else found.levels[found.codes]
        )
    table = import_extra("pandas", "models", "A formula").DataFrame(used, index=range(n))
    if recipe is None:
        recipe = formulaic.ModelSpec(
            f"0 + {{{expression}}}", na_action="ignore", output="numpy", materializer="pandas"
        )
    try:
        with np.errstate(all="ignore"):
            matrix = recipe.get_model_matrix(table, context={})
    except (formulaic.errors.FormulaicError, ValueError) as error:
        raise ValueError(
            f"{expression} cannot be computed from data: {_first_line(error)}"
        ) from error
    recipe, values = matrix.model_spec, np.asarray(matrix, dtype=float)
    kind, state = next(iter(recipe.encoder_state.values()))
    if kind.value != "categorical":
        return Covariate(np.column_stack([as_vector(v, expression, n) for v in values.T]), recipe)
    labels = np.asarray(state["categories"], dtype=object)[values.argmax(axis=1)]
    labels[values.sum(axis=1) != 1] = None
    return Factor(*levels_and_codes(labels, expression, n), recipe)


def read_variable(
    name: str, formula: Formula, columns: Columns, n: int, recipe: Any = None
) -> Variable:
    """Text, truth values and categories make a factor, and numbers a covariate."""
    if name in formula.computed and column_of(name) == name:
        return _from_expression(name, columns, n, recipe)
    found = _from_column(name, columns, n)
    is_declared = column_of(name) != name or str(getattr(columns[name], "dtype", "")) == "category"
    if isinstance(found, Factor) and not is_declared:
        _check_text_is_labels(name, found)
    return found


def read_again(name: str, fitted: Variable, formula: Formula, columns: Columns, n: int) -> Variable:
    """A variable of new data, with the levels that it had in the fit."""
    is_column = fitted.recipe is None
    spelling = f"C(`{column_of(name)}`)" if is_column and isinstance(fitted, Factor) else name
    found = read_variable(spelling, formula, columns, n, fitted.recipe)
    if isinstance(found, Covariate):
        return found
    if isinstance(fitted, Covariate):
        raise ValueError(f"{name} must hold numbers, as it did in the fit.")
    positions = {level: code for code, level in enumerate(fitted.levels.tolist())}
    if unknown := [level for level in found.levels.tolist() if level not in positions]:
        raise ValueError(f"{name} has the level {unknown[0]!r}, which the model has not seen.")
    codes = np.array([positions[level] for level in found.levels.tolist()], np.intp)
    return Factor(fitted.levels, codes[found.codes])
