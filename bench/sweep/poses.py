"""The jobs for poses: typicality, missing landmarks, orientation and stacked frames."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.impute import KNNImputer
from sklearn.svm import SVC

import baselines
import kendall_ext as ke
from harness import close
from suites.kernel_methods import numpy_discriminant
from suites.screening import numpy_regression
from sweep.jobs import Job, Pair, Sample, on
from sweep.numpy_geometry import align, log_map, mean_and_logs

N_KNOWN = 300  # The most shapes that a model is trained on, where new ones are what is timed.
N_GAPPY = 10  # Shapes for peers that need a fit or a search for each.


def _typicality(s: Sample) -> Iterator[Job]:
    def prepare() -> Pair:
        X, y = s.X[:N_KNOWN], s.y[:N_KNOWN]
        mean, known = mean_and_logs(X)
        centres = np.array([known[y == label].mean(axis=0) for label in (0, 1)])
        within = known - centres[y]
        spread = LedoitWolf(assume_centered=True).fit(within[::2])
        ranked = np.sort(spread.mahalanobis(within[1::2]))

        def peer() -> np.ndarray:
            points = log_map(mean, s.X).reshape(s.n, -1)
            nearest = np.min([spread.mahalanobis(points - centre) for centre in centres], axis=0)
            return 1 - np.searchsorted(ranked, nearest) / (len(ranked) + 1)

        return partial(ke.ShapeDiscriminant().fit(X, y).typicality, s.X), peer

    width = s.k * s.m
    cost = s.alignment + s.kernel(N_KNOWN) + 0.1 * s.n * width**2 + 0.5 * width**3
    yield Job("`typicality`", "`LedoitWolf`", cost, prepare, lambda *p: np.mean(p[0] < 0.01) < 0.1)


def _gaps(s: Sample) -> Iterator[Job]:
    def with_gaps(X: np.ndarray) -> np.ndarray:
        """Each shape lacks its own tenth of the landmarks."""
        ranks = np.random.default_rng(s.seed).random(X.shape[:2]).argsort(axis=1)
        return np.where((ranks <= s.k // 10)[..., None], np.nan, X)

    def predictions(model: object, decide: object) -> Pair:
        X, y, new = s.X[N_GAPPY:], s.y[N_GAPPY:], with_gaps(s.X[:N_GAPPY])
        cases = [(x, ~np.isnan(x[:, 0])) for x in new]
        return (
            partial(model.fit(X, y).predict, new),
            lambda: [decide(X[:, seen], y, x[None, seen])[0] for x, seen in cases],
        )

    def vote(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        return y[np.argpartition(baselines.squared_distances(new, X), 5)[:, :5]].sum(axis=1) > 2

    def as_accurate(ours: np.ndarray, peer: list[int]) -> bool:
        return np.sum(ours != s.y[:N_GAPPY]) <= np.sum(peer != s.y[:N_GAPPY]) + 3

    for model, decide, cost in [
        (ke.ShapeKNeighborsClassifier(metric="embedding"), vote, 3 * s.alignment),
        (ke.ShapeDiscriminant(), numpy_discriminant, s.kernel(s.n) + s.n**3 / 2),
    ]:
        name = f"`{type(model).__name__}.predict`, gaps"
        yield Job(name, "NumPy", N_GAPPY * cost, partial(predictions, model, decide), as_accurate)

    def imputations() -> Pair:
        examples = baselines.simulate(N_KNOWN + s.n, s.k, s.m, separation=4, seed=s.seed)[0]
        examples, gappy = examples[:N_KNOWN], with_gaps(examples[N_KNOWN:])
        peer = partial(numpy_regression, examples, gappy)
        if s.m != 3:  # It is given the shapes as superimposed before they lost any landmarks.
            known = align(examples, examples[0]).reshape(N_KNOWN, -1)
            rows = with_gaps(align(s.X, examples[0])).reshape(s.n, -1)
            peer = partial(KNNImputer().fit(known).transform, rows)
        return lambda: ke.LandmarkImputer().fit(examples).transform(gappy), peer

    cost = s.n * (2e5 + 30 * (s.k * s.m) ** 2)
    name = "NumPy" if s.m == 3 else "`KNNImputer`"
    yield Job(
        "`LandmarkImputer`, regression",
        name,
        cost,
        imputations,
        lambda ours, _: np.isfinite(ours).all(),
    )


def _orientation(s: Sample) -> Iterator[Job]:
    weight, width = 0.01, min(s.n, 1000 if s.n <= 1000 and s.m < 4 else 200)

    def gram(X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        Z = baselines.preshapes(X).reshape(len(X), -1)
        W = Z if Y is None else baselines.preshapes(Y).reshape(len(Y), -1)
        squared = baselines.squared_distances(X, Y)
        squared += 2 * weight * (1 - Z @ W.T)
        return np.exp(np.multiply(squared, -s.gamma, out=squared), out=squared)

    calls = on(
        s,
        lambda X: ke.kernel_matrix(X, X[:width], gamma=s.gamma, orientation_weight=weight),
        lambda X: gram(X, X[:width]),
    )
    yield Job("`kernel_matrix`, orientation", "NumPy closed form", s.kernel(width), calls)
    calls = on(
        s,
        lambda X: ke.ShapeSVC(gamma=s.gamma, orientation_weight=weight).fit(X, s.y).intercept_,
        lambda X: SVC(C=10, kernel="precomputed").fit(gram(X), s.y).intercept_,
    )
    yield Job("`ShapeSVC.fit`, orientation", "scikit-learn", s.kernel(s.n), calls, close(0.02))


def _clips(s: Sample) -> Iterator[Job]:
    n_frames, lengths = 16, np.random.default_rng(s.seed).integers(20, 60, s.n)

    def resampled(clips: list[np.ndarray]) -> np.ndarray:
        """The clips are laid end to end, so that one step interpolates them all."""
        frames = np.concatenate(clips)
        at = (lengths.cumsum() - lengths)[:, None] + np.linspace(0, lengths - 1, n_frames, axis=1)
        before = np.minimum(at.astype(int), len(frames) - 2)
        start = frames[before]
        start += (at - before)[..., None, None] * (frames[before + 1] - start)
        return start.reshape(s.n, -1, s.m)

    def prepare() -> Pair:
        change = 0.1 * np.random.default_rng(s.seed).normal(size=(s.k, s.m))
        clips = [x + np.linspace(0, change, count) for x, count in zip(s.X, lengths, strict=True)]
        return partial(ke.StackFrames(n_frames).fit(clips).transform, clips), partial(
            resampled, clips
        )

    def same_shapes(ours: np.ndarray, peer: np.ndarray) -> bool:
        return bool(ke.distance(ours, peer).max() < 1e-6)

    yield Job(
        "`StackFrames.transform`", "NumPy", 150 * s.one_pass + 3e4 * s.n, prepare, same_shapes
    )


def jobs(sample: Sample) -> Iterator[Job]:
    yield from _typicality(sample)
    yield from _orientation(sample)
    yield from _clips(sample)
    if sample.k > sample.m + 2:
        yield from _gaps(sample)
