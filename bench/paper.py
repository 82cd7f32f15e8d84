"""Reproduce Tables 1 to 6 of Gimeno i Garcia, Gual-Arnau, Ibáñez & Simó, as Markdown.

PointNet needs PyTorch, and the timing of the paper's own stack needs R with shapes and kernlab.
"""

import argparse
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import LeaveOneOut, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kendall_ext as ke
from external import has_r, in_r
from harness import duration, timed

# The paper's parameters, each with the accuracy that it prints, in per cent.
HOUSE_GAMMAS = {0.001: 89, 0.005: 88, 0.01: 87.75, 0.015: 87.25}
HOUSE_NEIGHBORS = {3: 89, 6: 89, 13: 89.25, 17: 89.75}
SKULL_GAMMAS = {0.05: 50, 0.1: 72.22, 0.15: 88.89, 0.2: 100}
SKULL_NEIGHBORS = {5: 67, 6: 77.78, 7: 72.22}

Row = tuple[str, float | None, np.ndarray]  # A method, the published accuracy, our predictions.


def print_table(title: str, y: np.ndarray, rows: Iterable[Row]) -> None:
    print(f"\n### {title}\n")
    print("| method | published | accuracy | precision | recall | F1 | confusion, by true class |")
    print("|---|---|---|---|---|---|---|")
    for method, published, predicted in rows:
        means = precision_recall_fscore_support(y, predicted, average="macro", zero_division=0)[:3]
        scores = [f"{score:.2%}" for score in ((predicted == y).mean(), *means)]
        confusion = " / ".join(" ".join(map(str, row)) for row in confusion_matrix(y, predicted))
        printed = "" if published is None else f"{published}%"
        print("|", " | ".join([method, printed, *scores, confusion]), "|", flush=True)


def paper_svm(gamma: float) -> ke.ShapeSVC:
    return ke.ShapeSVC(C=500, gamma=gamma, tol=1e-6)  # One skull lies within 1e-3 of the boundary.


def training_rows(
    X: np.ndarray, y: np.ndarray, gammas: Iterable[float], neighbors: dict[int, float]
) -> Iterable[Row]:
    for gamma in gammas:
        yield f"SVM on its training set, γ={gamma}", 100, paper_svm(gamma).fit(X, y).predict(X)
    for count, published in neighbors.items():
        yield (
            f"k-NN, k={count}",
            published,
            ke.leave_one_out(ke.ShapeKNeighborsClassifier(count), X, y),
        )


def held_out_rows(X: np.ndarray, y: np.ndarray, gammas: dict[float, float]) -> Iterable[Row]:
    for gamma, published in gammas.items():
        yield f"SVM, γ={gamma}", published, ke.leave_one_out(paper_svm(gamma), X, y)
    yield "`ShapeSVC()`", None, ke.leave_one_out(ke.ShapeSVC(), X, y)
    yield "`ShapeSVC(size_weight=1)`", None, ke.leave_one_out(ke.ShapeSVC(size_weight=1), X, y)


def standardised_skulls(X: np.ndarray, y: np.ndarray) -> None:
    """Table 5 again, with the columns of ρ standardised as kernlab does by default."""
    print("\n### Table 5 with standardised ρ\n")
    print("| γ | published | training accuracy | leave-one-out error | the same in kernlab |")
    print("|---|---|---|---|---|")
    rho, n = ke.invariants(X), len(X)
    rho = rho[:, rho.std(axis=0) > 1e-12]  # Four landmarks are coplanar, so one determinant is 0.
    errors = [np.nan] * len(SKULL_GAMMAS)
    if has_r("kernlab") and has_r("shapes"):
        errors = in_r(
            KERNLAB_ERRORS, "work()", rho=rho, y=y == y[0], gammas=np.array([*SKULL_GAMMAS])
        ).result
    for (gamma, published), error in zip(SKULL_GAMMAS.items(), errors, strict=True):
        # R divides the variance by one less than the sample size, which rescales gamma.
        whole, held_out = (
            make_pipeline(StandardScaler(), SVC(C=500, gamma=gamma * (size - 1) / size))
            for size in (n, n - 1)
        )
        wrong = (cross_val_predict(held_out, rho, y, cv=LeaveOneOut()) != y).mean()
        trained = whole.fit(rho, y).score(rho, y)
        print(f"| {gamma} | {published}% | {trained:.2%} | {wrong:.2%} | {error:.2%} |")


def pointnet_tables(
    houses: np.ndarray, kinds: np.ndarray, skulls: np.ndarray, sex: np.ndarray
) -> None:
    from pointnet import fit_predict

    train, test, y, truth = train_test_split(
        houses, kinds, test_size=0.3, stratify=kinds, random_state=0
    )
    rows = [
        ("PointNet", 17.5, fit_predict(train, y, test)),
        ("`ShapeSVC()`", None, ke.ShapeSVC().fit(train, y).predict(test)),
    ]
    print_table("Table 3: houses, 35 of each class to train and 15 to test", truth, rows)
    folds = LeaveOneOut().split(skulls)
    predicted = np.concatenate([fit_predict(skulls[a], sex[a], skulls[b]) for a, b in folds])
    print_table("Table 6: macaques, leave-one-out", sex, [("PointNet", 50, predicted)])


KERNLAB_ERRORS = """
suppressMessages(library(kernlab))
y <- factor(y)
work <- function() sapply(gammas, function(gamma) mean(sapply(seq_along(y), function(i) {
  model <- ksvm(rho[-i, ], y[-i], kpar = list(sigma = gamma), C = 500)
  predict(model, rho[i, , drop = FALSE]) != y[i]
})))
"""

R_SVM = """
suppressMessages({library(shapes); library(kernlab)})
triples <- combn(dim(X)[2] - 1, 3)
invariants <- function(x) {
  z <- preshape(x); g <- z %*% t(z)
  a <- z[triples[1, ], ]; b <- z[triples[2, ], ]; c <- z[triples[3, ], ]
  cross <- b[, c(2, 3, 1)] * c[, c(3, 1, 2)] - b[, c(3, 1, 2)] * c[, c(2, 3, 1)]
  c(diag(g) / sqrt(2), g[lower.tri(g)], rowSums(a * cross))
}
work <- function() {
  rho <- t(apply(X, 1, invariants))
  model <- ksvm(rho, factor(y), kpar = list(sigma = 0.01), C = 500, scaled = FALSE, fit = FALSE)
  mean(predict(model, rho) == y)
}
"""

R_NEIGHBORS = """
suppressMessages(library(shapes))
work <- function() {
  n <- dim(X)[1]; d <- matrix(Inf, n, n)
  for (i in 2:n) for (j in 1:(i - 1)) d[i, j] <- d[j, i] <- riemdist(X[i, , ], X[j, , ])
  mean(apply(d, 1, function(row) which.max(tabulate(y[order(row)[1:3]] + 1)) - 1) == y)
}
"""


def time_the_papers_stack(X: np.ndarray, y: np.ndarray) -> None:
    print("\n### Time on the houses\n")
    print("| work | R, shapes, kernlab | ours | ratio | its accuracy | ours |")
    print("|---|---|---|---|---|---|")
    svm, neighbors = ke.ShapeSVC(C=500, gamma=0.01), ke.ShapeKNeighborsClassifier(3)
    for work, script, call in [
        ("SVM: fit, and predict the training set", R_SVM, lambda: svm.fit(X, y).predict(X)),
        ("k-NN: leave-one-out", R_NEIGHBORS, lambda: ke.leave_one_out(neighbors, X, y)),
    ]:
        ours, peer = timed(call), in_r(script, "work()", X=X, y=y)
        ratio = peer.seconds / ours.seconds
        times = f"{duration(peer.seconds)} | {duration(ours.seconds)} | {ratio:,.0f}×"
        print(f"| {work} | {times} | {peer.result[0]:.2%} | {(ours.result == y).mean():.2%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with houses.npz; otherwise simulated")
    folder = parser.parse_args().data
    houses, kinds = ke.datasets.make_houses()
    if folder:
        data = np.load(folder / "houses.npz")
        houses, kinds = data["X"].astype(float), np.unique(data["y"], return_inverse=True)[1]
    skulls, sex = ke.datasets.load_macaques()

    print_table(
        "Table 1: houses", kinds, training_rows(houses, kinds, HOUSE_GAMMAS, HOUSE_NEIGHBORS)
    )
    print_table("Table 2: houses, leave-one-out", kinds, held_out_rows(houses, kinds, HOUSE_GAMMAS))
    print_table("Table 4: macaques", sex, training_rows(skulls, sex, SKULL_GAMMAS, SKULL_NEIGHBORS))
    print_table("Table 5: macaques, leave-one-out", sex, held_out_rows(skulls, sex, SKULL_GAMMAS))
    standardised_skulls(skulls, sex)
    if has_r("kernlab") and has_r("shapes"):
        time_the_papers_stack(houses, kinds)
    else:
        print("\nThe timing is skipped: it needs R.")
    if find_spec("torch"):
        pointnet_tables(houses, kinds, skulls, sex)
    else:
        print("\nTables 3 and 6 are skipped: they need PyTorch.")


if __name__ == "__main__":
    main()
