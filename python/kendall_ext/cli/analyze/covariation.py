"""Phylogenetic signal, modularity and integration."""

from pathlib import Path
from typing import Any

import numpy as np

import kendall_ext as ke

from ...io._indexing import curve_indices, renumber_curves
from ..landmark_lists import TABLES, landmark_labels, listed_landmarks
from ..terminal import listed
from .script import Name
from .study import Study
from .variation import Look, exaggeration

_MOST_NAMED = 40  # Species. More names would hide the tree.


def name_species(study: Study) -> None:
    """Leaves the script with each specimen's ``species``, their ``names`` and their ``means``."""
    study.script.run("species = {}.astype(str)", study.role("species") or Name("data.ids"))
    study.script.run("names = np.unique(species)")
    study.script.run("means = ke.average_replicates(X, species, {})", study.shared)


def _test_table(**results: Any) -> dict[str, list[Any]]:
    fields = {
        name: [getattr(r, name) for r in results.values()] for name in ("statistic", "z", "pvalue")
    }
    return {"test": list(results), **fields}


def phylogeny(study: Study, look: Look) -> None:
    script, account, tree = study.script, study.account, Path(study.arguments.tree)
    script.comment("Phylogeny")
    signal = script.run(
        "signal = ke.phylogenetic_signal(means, {}, names, {})", tree, study.permuted
    )
    forks = script.run("ancestors = ke.ancestral_shapes(means, {}, names, {})", tree, study.shared)
    names, pga = script["names"], script["pga"]
    account.heading("Phylogenetic signal")
    account.say(
        f"Among {len(names)} species. K is about 1 under Brownian motion, and the test is against "
        "no signal at all."
    )
    account.table("phylogenetic signal", _test_table(K=signal))
    account.methods.append("Phylogenetic signal is the multivariate K of the species' mean shapes.")
    if pga.n_components_ < 2:
        return
    scores = pga.transform(script["means"])
    _, first, codes = np.unique(script["species"], True, True)
    labels = look.colors().get("labels")
    of_species = labels is not None and (labels == labels[first][codes]).all()
    factor, words = exaggeration(np.abs(scores[:, 0]).max())
    options = {"tree": forks, "regions": None, "ids": names if len(names) <= _MOST_NAMED else None}
    options |= look.colors(first) if of_species else {}
    account.figure(
        "phylomorphospace",
        f"The species' means, joined to their estimated ancestors. Shapes at the ends{words}.",
        look.picture("morphospace", scores, model=pga, magnify=factor, **options),
    )


def read_modules(study: Study) -> dict[str, list[int]]:
    data, places = study.as_read, study.places
    modules: dict[str, list[int]] = {}
    for text in study.arguments.modules:
        if text.lower().endswith(TABLES):
            found = landmark_labels(data, text, "--modules")
        else:
            name, _, landmarks = text.rpartition("=")
            found = {
                name or f"module {len(modules) + 1}": listed_landmarks(data, landmarks, "--modules")
            }
        for name, members in found.items():
            modules.setdefault(name, []).extend(members)
    if len(modules) < 2:
        raise ValueError("--modules needs at least two modules; give it once for each.")
    counts = np.bincount(np.concatenate([*modules.values()]), minlength=data.shape[1])
    if len(shared := np.flatnonzero(counts > 1)):
        names = data.landmark_names or range(1, data.shape[1] + 1)
        raise ValueError(f"--modules names landmarks twice: {listed([names[i] for i in shared])}.")
    return {name: [places[i] for i in own if i in places] for name, own in modules.items()}


def _other_side(study: Study, modules: dict[str, list[int]]) -> set[int]:
    """One landmark of each pair, all on the side of which the modules hold fewer."""
    if not study.pairs:
        return set()
    pairs, mean = np.array(study.pairs), study.script["pga"].mean_
    across = mean[pairs[:, 0]] - mean[pairs[:, 1]]
    flipped = across @ across[np.linalg.norm(across, axis=1).argmax()] < 0
    sides = np.where(flipped[:, np.newaxis], pairs[:, ::-1], pairs).T.tolist()
    named = {landmark for members in modules.values() for landmark in members}
    return min(map(set, sides), key=lambda side: len(side & named))


def modularity(study: Study, look: Look, modules: dict[str, list[int]]) -> None:
    script, account = study.script, study.account
    script.comment("Modules")
    account.heading("Modularity and integration")
    left_out = _other_side(study, modules)
    if left_out:
        account.say("One side is used, since the other now repeats it.")
    kept = sorted({landmark for members in modules.values() for landmark in members} - left_out)
    if unnamed := study.shapes.shape[1] - len(kept) - len(left_out):
        account.say(f"{unnamed} landmarks are in no module, and are left out.")
    places = {old: new for new, old in enumerate(kept)}
    modules = {name: [places[i] for i in own if i in places] for name, own in modules.items()}
    source = Name("means" if study.arguments.tree else "X")
    parts = script.run("parts = {}[:, {}]", source, kept)
    script.run("modules = {}", modules)
    options = study.permuted | {"groups": Name("groups")}
    if study.arguments.tree:
        options = study.permuted | {"tree": Path(study.arguments.tree), "ids": Name("names")}
    if (sliding := study.sliding) and len(kept) == study.shapes.shape[1]:
        options |= {"curves": Name("curves"), "surface": Name("surface")}
    elif sliding:
        curves = [curve_indices(curve) for curve in renumber_curves(sliding.curves, kept)]
        surface = [places[i] for i in sliding.surface if i in places]
        options |= {"curves": [curve for curve in curves if len(curve) > 2], "surface": surface}
    found = script.run("modularity = ke.modularity_test(parts, modules, {})", options)
    account.say(
        "A small p-value for the covariance ratio CR says that the modules covary less than the "
        "distances between their landmarks explain, and one for r-PLS that they covary at all. "
        "Covariation from size and from the model's terms counts too."
    )
    tests = {"CR": found}
    try:
        line = "integration = ke.integration_test(parts, modules=modules, {})"
        tests["r-PLS"] = script.run(line, options)
    except ValueError as error:
        account.say(f"Integration is not tested. {error}")
    account.table("modularity", _test_table(**tests))
    if len(modules) > 2:
        account.table("modularity pairwise", found.table)
    account.methods.append(
        "Modularity was tested by the covariance ratio against a fitted decay of covariance with "
        "distance, and integration by two-block partial least squares."
    )
    if "r-PLS" in tests and len(modules) == 2:
        blocks = [parts[:, members] for members in modules.values()]
        model = ke.TwoBlockPLS(1, **look.mirror).fit(*blocks)
        colors = {} if study.arguments.tree else look.colors()

        def draw(ax: Any) -> object:
            pose = look.shapes.get("pose")
            poses = [None if pose is None else pose[kept][own] for own in modules.values()]
            more = {"poses": (poses[0], poses[1]), "block_names": list(modules), **colors}
            return ke.plot.pls(model, *blocks, ax=ax, **more)

        caption = "The first pair of PLS scores, with each module's shapes at the ends."
        account.figure("pls", caption, draw)
