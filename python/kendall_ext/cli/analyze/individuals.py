"""From measurements to individuals: measurement error, asymmetry, and their averages."""

import numpy as np

from ..._support.spelling import landmark
from ..terminal import listed
from .script import Name
from .study import Study

_MOST_DIRECTIONAL = 0.5  # Of the sum of squares. In skulls it is a few percent.


def _individuals(study: Study) -> Name | None:
    """What tells the individuals apart, if any has several measurements."""
    given = study.role("individual")
    values = study.data.ids if given is None else study.data.table[study.design.roles["individual"]]
    count = len(set(values.tolist()))
    # One id for all specimens is a placeholder. With a tree, ids may name species.
    is_named = given is not None or (count > 1 and not study.arguments.tree)
    if count < len(values) and is_named:
        study.script.run("individuals = {}", given or Name("data.ids"))
        return Name("individuals")
    for flag in ("individual", "round", "side"):
        if flag in study.design.roles:
            raise ValueError(
                f"--{flag} needs several measurements of an individual, but no two specimens "
                "share their id or their value of --individual COLUMN."
            )
    return None


def _measurement_error(study: Study, individuals: Name) -> None:
    script, account = study.script, study.account
    if side := study.role("side"):
        script.run("_, parts = np.unique(np.c_[individuals, {}], False, True, axis=0)", side)
        individuals = Name("parts.ravel()")
        if len(set(script["parts"].ravel())) == len(study.data):
            return
    options = study.permuted | {"rounds": study.role("round")}
    error = script.run("error = ke.measurement_error(X, {}, {})", individuals, options)
    account.heading("Measurement error")
    account.say(
        f"The repeatability is {error.repeatability:.3f}: that share of the variance lies between "
        "individuals, and the rest between their measurements."
    )
    account.table("measurement error", error.table)
    account.methods.append("Repeatability is the intraclass correlation of repeated measurements.")


def _asymmetry(study: Study, individuals: Name | None) -> None:
    script, account, side = study.script, study.account, study.role("side")
    pairs = study.plan.imputer.pairs
    if pairs is None and side is None:
        return
    if pairs is not None and side is not None:
        raise ValueError("--pairs is for one symmetric object, and --side for two matching parts.")
    if pairs is not None:
        symmetry = script.run("symmetry = ke.BilateralSymmetry({}, {}).fit(X)", pairs, study.shared)
        study.pairs = symmetry.pairs_.tolist()
    options = study.permuted | {"sides": side, "pairs": None if side else Name("symmetry.pairs_")}
    found = script.run("asymmetry = ke.symmetry_anova(X, {}, {})", individuals, options)
    account.heading("Asymmetry")
    account.say(
        "The term side is directional asymmetry, and individual:side is fluctuating asymmetry"
        + ("." if "Residuals" in found.table["term"] else " together with measurement error.")
    )
    account.table("asymmetry", found.table)
    if pairs is not None:
        shares = dict(zip(found.table["term"], found.table["r2"], strict=True))
        if shares["side"] > _MOST_DIRECTIONAL:
            account.warn(
                "Directional asymmetry is most of the variation. Check that --pairs lists every "
                "pair, and that all other landmarks lie on the midline."
            )
        script.run("X = symmetry.transform(X)")
        account.say(f"All that follows uses the symmetric part, from {len(study.pairs)} pairs.")
        if pairs == "auto":
            named = (f"{landmark(left)}:{landmark(right)}" for left, right in study.pairs)
            account.say(f"The pairs that were found are {', '.join(named)}.")
        account.methods.append(
            "Asymmetry was tested by a Procrustes ANOVA of the specimens and their mirrored, "
            "relabelled copies. Further analyses used the symmetric part."
        )
    else:
        account.methods.append("Asymmetry was tested by a Procrustes ANOVA of the two sides.")


def _average(study: Study) -> None:
    """One shape for each individual, unless the study asks how its measurements differ."""
    script, design = study.script, study.design
    _, first, codes = np.unique(script["individuals"], True, True)
    kept = [name for role, name in design.roles.items() if role in ("group", "species")]
    varying = [
        name
        for name in dict.fromkeys([*design.variables, *kept])
        if (study.data.table[name] != study.data.table[name][first][codes]).any()
    ]
    if varying:
        if "group" not in design.roles:
            script.run("groups = individuals")
        study.account.say(
            f"Measurements of one individual differ in {listed(varying)}, so they are not "
            "averaged. The tests keep them together."
        )
        return
    script.run("X = ke.average_replicates(X, individuals, {})", study.shared)
    script.run("data = data[np.unique(individuals, return_index=True)[1]]")
    script.run("data.ids = np.unique(individuals).astype(str)")
    study.account.say(f"All that follows uses the means of the {len(first)} individuals.")
    if "individual" not in design.roles:
        study.account.say("Specimens that share an id were taken for one individual.")
    study.account.methods.append("Repeated measurements of an individual were averaged.")


def combine_measurements(study: Study) -> None:
    """Leaves the script with the final ``X`` and ``data``, and ``groups`` of related specimens."""
    script = study.script
    script.run("groups = None")
    if individuals := _individuals(study):
        _measurement_error(study, individuals)
    _asymmetry(study, individuals)
    if individuals:
        _average(study)
    if group := study.role("group"):
        script.run("groups = {}", group)
    if script["groups"] is None and not study.arguments.tree:
        codes = script.run("related = ke.find_replicates(X, {})", study.shared)
        if (count := len(set(codes))) < len(codes):
            copies = study.data.ids[np.bincount(codes)[codes] > 1].tolist()
            study.account.say(
                f"Some specimens look like repeated measurements ({listed(copies)}), which would "
                f"leave {count} independent ones. A model keeps them together, and says so, unless "
                "its terms explain the likeness. --individual COLUMN names the individuals, and "
                "--group COLUMN related specimens."
            )
