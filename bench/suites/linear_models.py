"""Linear models and symmetry against geomorph, at its default of 999 permutations.

geomorph's times include its superimposition, since ours do. It projects shapes onto the tangent
space where we take logarithms, so sums of squares agree to about 1%.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import geomorph
import kendall_ext as ke
from harness import Bench

ALIGN = "G <- gpagen(X, print.progress = FALSE); coords <- G$coords; log_size <- log(G$Csize)"
QUIET = "iter = 999, print.progress = FALSE"


def compare(
    bench: Bench,
    work: str,
    ours: Callable[[], Any],
    code: str,
    target: float,
    setup: str = "",
    **arrays: np.ndarray,
) -> None:
    if geomorph.available(bench, work):
        peers = geomorph.peer(code, setup, **arrays)
        bench.compare(
            work,
            ours,
            peers,
            target=target,
            agree=lambda a, b: np.allclose(a, b, rtol=0.01, atol=0),
        )


def anova(bench: Bench, name: str, X: np.ndarray, sex: np.ndarray, species: np.ndarray) -> None:
    data = {"sex": sex, "species": species}
    codes = {key: np.unique(values, return_inverse=True)[1] for key, values in data.items()}
    frame = (
        f"{ALIGN}; data <- geomorph.data.frame(coords = coords, log_size = log_size, "
        "sex = factor(sex), species = factor(species))"
    )
    compare(
        bench,
        f"`shape_anova`, {name}, `log_size * sex + species`",
        lambda: ke.shape_anova(X, "log_size * sex + species", data).table["ss"],
        f"""{frame}
        fit <- procD.lm(coords ~ log_size * sex + species, data = data, SS.type = "II", {QUIET})
        fit$aov.table$SS[1:5]""",
        100,
        X=X,
        **codes,
    )
    compare(
        bench,
        f"`shape_anova` and `pairwise`, {name}, `log_size + species`",
        lambda: ke.shape_anova(X, "log_size + species", data).pairwise("species")["distance"],
        f"""{frame}
        fit <- procD.lm(coords ~ log_size + species, data = data, {QUIET})
        summary(pairwise(fit, groups = data$species))$summary.table$d""",
        3,
        X=X,
        **codes,
    )
    compare(
        bench,
        f"`shape_anova` and `disparity`, {name}, `log_size + sex`",
        lambda: ke.shape_anova(X, "log_size + sex", data).disparity("sex").table["variance"],
        f"""{frame}
        fit <- procD.lm(coords ~ log_size + sex, data = data, {QUIET})
        morphol.disparity(fit, groups = data$sex, {QUIET})$Procrustes.var""",
        3,
        X=X,
        **codes,
    )


def cloud(n: int, k: int) -> np.ndarray:
    """Shapes that vary about as much as the skulls of a genus."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(k, 3)) + 0.05 * rng.normal(size=(n, k, 3))


def with_a_tree(bench: Bench, n: int = 200, k: int = 75) -> None:
    rng = np.random.default_rng(0)
    ids = [f"t{i + 1}" for i in range(n)]
    clades = list(ids)
    while len(clades) > 1:
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        clades.append(f"({pair[0]}:{rng.uniform(0.1, 1):.6f},{pair[1]}:{rng.uniform(0.1, 1):.6f})")
    tree, X, x = clades[0] + ";", cloud(n, k), rng.normal(size=n)
    compare(
        bench,
        f"`shape_anova` with a tree, {n} tips, k={k}",
        # With more coordinates than tips, geomorph's sums of squares are not those of GLS.
        lambda: ke.shape_anova(X, "x", {"x": x}, tree=tree, ids=ids).table["df"],
        f"""tree <- ape::read.tree(text = newick); {ALIGN}
        data <- geomorph.data.frame(coords = coords, x = x)
        procD.pgls(coords ~ x, phy = tree, data = data, {QUIET})$aov.table$Df[1:2]""",
        50,
        f'newick <- "{tree}"; dimnames(X)[[3]] <- names(x) <- paste0("t", seq_along(x))',
        X=X,
        x=x,
    )


def replicates(bench: Bench, individuals: int = 100, k: int = 75) -> None:
    rng = np.random.default_rng(0)
    who, rounds = np.divmod(np.arange(2 * individuals), 2)
    pairs = np.arange(k * 4 // 10 * 2).reshape(-1, 2)
    mean = rng.normal(size=(k, 3))
    mean[pairs[:, 1]] = mean[pairs[:, 0]] * [-1, 1, 1]
    mean[pairs.size :, 0] = 0
    X = (
        mean
        + 0.03 * rng.normal(size=(individuals, k, 3))[who]
        + 0.01 * rng.normal(size=(len(who), k, 3))
    )
    compare(
        bench,
        f"`symmetry_anova`, {individuals} individuals × 2, k={k}",
        lambda: ke.symmetry_anova(X, who, pairs=pairs).table["ss"],
        f"""bilat.symmetry(A = X, ind = factor(who), replicate = factor(rounds), object.sym = TRUE,
        land.pairs = pairs + 1, {QUIET})$shape.anova$SS[1:4]""",
        100,
        X=X,
        who=who,
        rounds=rounds,
        pairs=pairs,
    )
    compare(
        bench,
        f"`measurement_error`, {individuals} individuals × 2, k={k}",
        lambda: ke.measurement_error(X, who, rounds).table["ss"],
        f"""{ALIGN}; data <- list(coords = coords, who = factor(who), rounds = factor(rounds))
        gm.measurement.error("coords", "who", "rounds", data = data, use.PCs = FALSE,
        {QUIET})$AOV$SS[1:3]""",
        3,
        X=X,
        who=who,
        rounds=rounds,
    )


def run(bench: Bench) -> None:
    if (guenons := bench.dataset("guenon_crania")) is not None:
        anova(bench, "guenon_crania", guenons["X"].astype(float), guenons["sex"], guenons["y"])
    with_a_tree(bench)
    replicates(bench)
