"""Allometry, the linear model, and the comparisons that follow from it."""

import re
from pathlib import Path
from typing import Any

import numpy as np

import kendall_ext as ke

from ..._statistics.formula import mentions
from ..._support.arrays import SAME_SIZE
from .cautions import unknown_unit, unmodelled_units
from .script import Keywords, Name
from .study import Study
from .variation import Look, exaggeration

_MOST_LEVELS_DRAWN = 5  # Group means in one row of shapes.
_LEVEL = 0.05
_DISPARITY = "Disparity is the Procrustes variance about the model."


def _options(study: Study) -> Keywords:
    arguments = study.arguments
    random = arguments.random and [name.strip() for name in arguments.random.split(",")]
    options = {"ss_type": arguments.ss_type, "random": [] if random == ["none"] else random}
    if arguments.tree:
        return study.permuted | options | {"tree": Path(arguments.tree), "ids": Name("species")}
    return study.permuted | options | {"groups": Name("groups")}


def _fit(study: Study, name: str, formula: str) -> Any:
    line = f"{name} = ke.shape_anova(X, {{}}, data.table, {{}})"
    return study.script.run(line, formula, _options(study))


def _show(study: Study, name: str, fit: Any) -> None:
    study.account.table(name, fit.table)
    for term, error in fit.tested_against.items():
        if error != "Residuals":
            study.account.say(f"{term} is tested against {error}.")


def _size_fault(study: Study) -> str | None:
    sizes = study.script["sizes"]
    same = sizes.max() <= (1 + SAME_SIZE) * sizes.min()
    return study.size_fault or ("all specimens have one size" if same else None)


def _allometry(study: Study, look: Look, fit: Any) -> None:
    """Size is tested beside the model's terms, since groups that differ in both would mimic it."""
    account, formula = study.account, study.arguments.formula
    account.heading("Allometry")
    if fault := _size_fault(study):
        account.say(f"It is not tested, since {fault}.")
        return
    if caution := unknown_unit(study):
        account.warn(caution)
    if fit is None or "log_size" not in fit.table["term"]:
        try:
            fit = _fit(study, "allometry", f"log_size + {formula}" if formula else "log_size")
        except ValueError as error:
            account.say(f"It is not tested. {error}")
            return
        _show(study, "allometry", fit)
    row = list(fit.table["term"]).index("log_size")
    beside = ", beside the other terms," if len(fit.pvalue) > 1 else ""
    account.say(
        f"Log centroid size{beside} accounts for {fit.table['r2'][row]:.1%} of the variance "
        f"(p = {fit.pvalue[row]:.3g})."
    )
    is_adjusted = bool(beside or study.arguments.tree)
    reach = np.sqrt(4 * fit.table["r2"][row] * study.script["pga"].explained_variance_.sum())
    factor, words = exaggeration(reach)
    account.figure(
        "allometry plot",
        f"Shape against size, with the fitted shapes of the smallest and the largest{words}. "
        + ("Lines are fitted to the points, without the test's other terms or tree." * is_adjusted),
        look.picture("allometry", study.shapes, magnify=factor, **look.colors(), **look.mirror),
    )


def _columns_of(study: Study, term: str) -> tuple[list[str], int]:
    """The factors of a term, and the number of its other variables."""
    parts = re.split(r":(?![^(]*\))", term)
    factors = [name for name in study.design.factors if any(mentions(p, name) for p in parts)]
    return factors, len(parts) - len(factors)


def _group_means(study: Study, look: Look, name: str) -> None:
    values = study.data.table[name]
    levels = np.unique(values)
    if not look.is_drawable or len(levels) > _MOST_LEVELS_DRAWN:
        return
    means = ke.average_replicates(study.shapes, values, **look.mirror)
    mean = study.script["pga"].mean_
    factor, words = exaggeration(float(np.max(ke.distance(means, mean, **look.mirror))))
    captions = [f"{level:.15g}" if isinstance(level, float) else level for level in levels.tolist()]
    study.account.figure(
        f"means of {name}",
        f"The mean shape of each {name}, unadjusted, over that of all in grey{words}.",
        look.picture("series", means, captions, base=mean, magnify=factor, **look.mirror),
        of_shapes=True,
    )


def _differing(table: Any) -> str:
    count, below = len(table["pvalue"]), np.count_nonzero(table["pvalue"] < _LEVEL)
    return f"The adjusted p is below {_LEVEL} for {below} of {count} pair{'s' * (count > 1)}."


def _comparisons(study: Study, look: Look, terms: list[str]) -> None:
    script, account = study.script, study.account
    parts = {term: _columns_of(study, term) for term in terms}
    if compared := [term for term, (factors, others) in parts.items() if factors and others < 2]:
        account.heading("Pairwise comparisons")
        account.methods.append(
            "Least-squares means and slopes were compared in pairs, with p-values adjusted by "
            "Westfall and Young's step-down method."
        )
    for index, term in enumerate(compared, 1):
        factors, others = parts[term]
        try:
            table = script.run(f"pairwise_{index} = anova.pairwise({{}})", term)
        except ValueError as error:
            account.say(f"{term} is not compared. {error}")
            continue
        what = "slopes" if others else "least-squares means"
        account.say(f"{term}: distances between {what}. {_differing(table)}")
        account.table(f"pairwise {term}", table)
        if len(factors) == 1 and not others:
            _group_means(study, look, factors[0])
    groupings = [term for term in compared if not parts[term][1]]
    if groupings:
        account.heading("Disparity")
    if groupings and study.arguments.tree:
        account.say("It is not tested, since species on a tree are not independent.")
        return
    for index, term in enumerate(groupings, 1):
        try:
            found = script.run(f"disparity_{index} = anova.disparity({{}})", term)
        except ValueError as error:
            account.say(f"{term} is not compared. {error}")
            continue
        account.say(f"{term}: each group's variance about the model, and their differences.")
        account.table(f"disparity {term}", found.table)
        account.say(_differing(found.pairwise))
        account.table(f"disparity {term} pairwise", found.pairwise)
        if _DISPARITY not in account.methods:
            account.methods.append(_DISPARITY)


def _describe_variables(study: Study) -> None:
    for name in study.design.variables:
        values = np.unique(study.data.table[name])
        if name in study.design.factors:
            study.account.say(f"{name} is a factor with {len(values)} levels.")
        elif 2 < len(values) <= len(study.data) / 2 and (values == np.round(values)).all():
            term = name if name.isidentifier() else f"`{name}`"
            study.account.warn(
                f"{name} is a covariate; if its numbers are labels, write C({term})."
            )
        else:
            study.account.say(f"{name} is a covariate.")


def linear_models(study: Study, look: Look) -> None:
    arguments, account = study.arguments, study.account
    study.script.comment("Linear models")
    formula, fit = arguments.formula, None
    if formula:
        uses_size = mentions(formula, "log_size") and "log_size" not in study.data.table
        if uses_size and study.size_fault:
            raise ValueError(f"--formula has log_size, but {study.size_fault}.")
        fit = _fit(study, "anova", formula)
    _allometry(study, look, fit)
    brownian = ", by generalised least squares under Brownian motion" if arguments.tree else ""
    account.methods.append(
        f"Linear models were fitted in the tangent space{brownian}, with sums of squares of type "
        f"{'I' * arguments.ss_type}. Tests permuted residuals, with a studentised statistic."
    )
    if fit is not None:
        account.heading(f"Procrustes ANOVA: {formula}")
        _describe_variables(study)
        _show(study, "anova", fit)
        if caution := unmodelled_units(study):
            account.warn(caution)
        _comparisons(study, look, fit.table["term"][:-1].tolist())
