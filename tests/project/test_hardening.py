"""Every public entry answers awkward input with a right answer or a clear ValueError."""

import dataclasses
import inspect
import re
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kendall_ext as ke
from helpers import reference as ref
from helpers.estimators import example

GOOD = ref.random_shapes(0, 12, 5, 3, spread=0.2)


def labels(X):
    return np.arange(len(X)) % 2


def like(X):
    """One sound shape with the k and m of X, if it has any."""
    layout = X.shape[1:] if isinstance(X, np.ndarray) and X.ndim == 3 else GOOD.shape[1:]
    return np.random.default_rng(1).normal(size=layout)


def outputs(model, X):
    methods = ("predict", "decision_function", "predict_proba", "transform")
    return [getattr(model, name)(X) for name in methods if hasattr(model, name)]


def fit_and_use(kind, X, **options):
    return outputs(example(kind, **options).fit(X, labels(X)), X)


def regress(X, **options):
    covariate = np.arange(len(X))
    return ke.GeodesicRegression(**options).fit(covariate, X).predict(covariate)


def comb(X):
    """A tree with a tip for each specimen, and their ids."""
    ids = [f"s{i}" for i in range(len(X))]
    tips = ",".join(f"{name}:{i + 1}" for i, name in enumerate(ids))
    return f"(({tips},spare:1):1,out:1);", ids


def in_twos(X):
    return np.arange(len(X)) // 2


def modularity(X, **options):
    modules = np.arange(len(like(X))) % 2
    return ke.modularity_test(X, modules, **{"n_permutations": 19} | options).pvalue


FUNCTIONS = {
    "ancestral_shapes": lambda X, **options: ke.ancestral_shapes(X, *comb(X), **options).shapes,
    "average_replicates": lambda X, **options: ke.average_replicates(X, labels(X), **options),
    "integration_test": lambda X, **options: (
        ke.integration_test(X, np.arange(len(X)) % 5, **options).pvalue
    ),
    "measurement_error": lambda X, **options: (
        ke.measurement_error(X, in_twos(X), labels(X), **options).pvalue
    ),
    "modularity_test": modularity,
    "phylogenetic_signal": lambda X, **options: (
        ke.phylogenetic_signal(X, *comb(X), **options).pvalue
    ),
    "shape_anova": lambda X, **options: ke.shape_anova(X, "y", {"y": labels(X)}, **options).pvalue,
    "symmetry_anova": lambda X, **options: (
        ke.symmetry_anova(X, in_twos(X), pairs=[[0, 1]], **options).pvalue
    ),
    "align": lambda X, **options: ke.align(X, like(X), **options),
    "centroid_size": ke.centroid_size,
    "distance": lambda X, **options: ke.distance(X, like(X), **options),
    "exp_map": lambda X, **options: ke.exp_map(X, 0.1 * like(X), **options),
    "frechet_mean": ke.frechet_mean,
    "geodesic": lambda X, t=0.5, **options: ke.geodesic(X, like(X), t, **options),
    "invariants": ke.invariants,
    "kernel_matrix": ke.kernel_matrix,
    "leave_one_out": lambda X, **options: ke.leave_one_out(ke.ShapeSVC(**options), X, labels(X)),
    "log_map": lambda X, **options: ke.log_map(like(X), X, **options),
    "pairwise_distances": ke.pairwise_distances,
    "parallel_transport": lambda X, **options: ke.parallel_transport(
        like(X)[::-1], like(X), X, **options
    ),
    "preshape": ke.preshape,
    "procrustes": lambda X, **options: ke.procrustes(X, like(X), **options),
    "two_sample_test": lambda X, n_permutations=19, **options: ke.two_sample_test(
        X, X, n_permutations=n_permutations, **options
    ),
}
ESTIMATORS = [
    name
    for name in ke.__all__
    if hasattr(getattr(ke, name), "fit")
    and name not in ("GeodesicRegression", "LandmarkImputer", "OutlineLandmarks", "StackFrames")
]
CALLS = {
    **FUNCTIONS,
    **{name: partial(fit_and_use, getattr(ke, name)) for name in ESTIMATORS},
    "GeodesicRegression": regress,
}
# These exist to take gaps, faulty specimens, or outlines of unequal length.
TOLERANT = {
    "OutlineLandmarks": partial(fit_and_use, ke.OutlineLandmarks),
    "LandmarkImputer": partial(fit_and_use, ke.LandmarkImputer),
    "find_replicates": ke.find_replicates,
    "evaluate_classifier": lambda X, **options: (
        ke.evaluate_classifier(X, labels(X), **options).interval
    ),
    "check_landmarks": lambda X, **options: str(ke.check_landmarks(X, **options)),
}
KEEP_UNITS = {"BilateralSymmetry", "SlidingLandmarks"}
EVERY_CALL = {**CALLS, **TOLERANT}
# Files have tests of their own, and the last two take no input.
ELSEWHERE = {"load", "load_with_metadata", "save", "read_landmarks", "write_landmarks"}
ELSEWHERE |= {"resample_curve", "StackFrames", "ThinPlateSpline"}
ELSEWHERE |= {"SpecimenError", "available_threads", "instruction_set", "show_progress"}


def spoiled(value):
    X = GOOD.copy()
    X[7] = value
    return X


BAD_SPECIMENS = {
    "nan": spoiled(GOOD[7] * [1, np.nan, 1]),
    "infinity": spoiled(GOOD[7] + [0, 0, np.inf]),
    "coincident": spoiled([1.0, 2.0, 3.0]),
    "masked": np.ma.masked_invalid(spoiled(GOOD[7] * [1, np.nan, 1])),
    "ragged": [*GOOD[:7].tolist(), GOOD[7, :4].tolist(), *GOOD[8:].tolist()],
}
MALFORMED = {
    "no landmarks": np.empty((12, 0, 3)),
    "no dimensions": np.empty((12, 5, 0)),
    "one landmark": GOOD[:, :1],
    "a vector": np.arange(12.0),
    "four axes": GOOD[:, np.newaxis],
    "flat rows": GOOD.reshape(12, -1),
    "R's order": GOOD.transpose(1, 2, 0),
    "17 dimensions": ref.random_shapes(0, 12, 20, 17),
    "text": np.full(GOOD.shape, "x"),
    "complex": GOOD * 1j,
}
DEGENERATE = {
    "empty": GOOD[:0],
    "n=1": GOOD[:1],
    "n=2": GOOD[:2],
    "k=2": GOOD[:, :2],
    "k=3": GOOD[:, :3],
    "m=1": GOOD[:, :, :1],
    "k=2, m=1": GOOD[:, :2, :1],
    "identical": np.repeat(GOOD[:1], 12, axis=0),
    "one shape in many poses": ref.reposed(np.repeat(GOOD[:1], 12, axis=0)),
    "two shapes": np.tile(GOOD[:2], (6, 1, 1)),
    "two shapes, unrelated to the labels": np.repeat(GOOD[:2], 6, axis=0),
    "collinear": ref.reposed(GOOD * [1, 0, 0]),
    "coplanar": ref.reposed(GOOD * [1, 1, 0]),
    "doubled landmarks": GOOD[:, [0, 0, 1, 2, 2]],
}
# A message of ours says what it is about. NumPy's and LAPACK's do not.
SUBJECT = re.compile(r"\b([XxYyV]|n_\w+|cv|gamma|base|target|specimens?|shapes|landmarks?)\b")


def numbers(result):
    if dataclasses.is_dataclass(result):
        result = dataclasses.astuple(result)
    if isinstance(result, list | tuple):
        return np.concatenate([numbers(part) for part in result])
    return np.empty(0) if isinstance(result, str) else np.ravel(result).astype(float)


def test_the_tables_cover_every_public_name():
    assert {*EVERY_CALL, *ELSEWHERE} == set(ke.__all__)


@pytest.mark.parametrize("name", CALLS)
def test_a_bad_specimen_is_named(name):
    for X in BAD_SPECIMENS.values():
        with pytest.raises(ValueError, match=r"(?i)specimen 7\b"):
            CALLS[name](X)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_fitted_model_checks_new_shapes(name):
    model = example(getattr(ke, name)).fit(GOOD, labels(GOOD))
    for X in BAD_SPECIMENS.values():
        with pytest.raises(ValueError, match=r"(?i)specimen 7\b"):
            outputs(model, X)
    for X in [*MALFORMED.values(), GOOD[:0], GOOD[:, :4], GOOD[:, :, :2]]:
        with pytest.raises(ValueError, match=SUBJECT):
            outputs(model, X)


@pytest.mark.parametrize("case", MALFORMED)
@pytest.mark.parametrize("name", EVERY_CALL)
def test_malformed_arrays_are_refused(name, case):
    if (name, case) == ("check_landmarks", "one landmark"):  # It reports specimens with no shape.
        findings = ke.check_landmarks(MALFORMED[case]).findings
        assert [finding.kind for finding in findings] == ["degenerate"] * len(GOOD)
        return
    if (name, case) == ("evaluate_classifier", "four axes"):  # It takes them as clips.
        assert len(ke.evaluate_classifier(MALFORMED[case], labels(GOOD)).predicted) == len(GOOD)
        return
    with pytest.raises(ValueError, match=SUBJECT):
        EVERY_CALL[name](MALFORMED[case])


@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("name", EVERY_CALL)
def test_degenerate_samples_give_finite_numbers_or_a_reason(name, case):
    try:
        assert np.isfinite(numbers(EVERY_CALL[name](DEGENERATE[case]))).all()
    except ValueError as error:
        if not SUBJECT.search(str(error)):
            raise


@pytest.mark.parametrize("case", ["k=2", "k=3", "m=1", "identical", "collinear", "coplanar"])
def test_degenerate_shapes_have_the_right_distances(case):
    X = DEGENERATE[case]
    for metric in ("riemannian", "embedding"):
        expected = ref.distances(X, X, metric)
        assert_allclose(ke.pairwise_distances(X, metric=metric), expected, atol=1e-7)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_extreme_units_change_no_estimate(name):
    expected = numbers(CALLS[name](GOOD, **seeded(name)))
    for unit in (2.0**-600, 2.0**600):
        found = numbers(CALLS[name](GOOD * unit, **seeded(name)))
        assert_allclose(found / unit if name in KEEP_UNITS else found, expected, atol=1e-8)


def parameters(name):
    return inspect.signature(
        ke.ShapeSVC if name == "leave_one_out" else getattr(ke, name)
    ).parameters


def seeded(name):
    return {"random_state": 0} if "random_state" in parameters(name) else {}


COUNT = [0, -3, 1.5, "many"]
POSITIVE = [0, -1.0, np.nan, np.inf, "large"]
BAD_PARAMETERS = {
    **dict.fromkeys(["n_dim", "degree", "max_iter", "n_neighbors", "n_components"], COUNT),
    **dict.fromkeys(["n_centers", "n_clusters", "n_init"], COUNT),
    **dict.fromkeys(["gamma", "C", "alpha", "nu", "cache_size"], POSITIVE),
    **dict.fromkeys(["coef0", "size_weight", "epsilon", "tol"], POSITIVE[1:]),
    **dict.fromkeys(["kernel", "metric", "method", "weights", "eigen_solver"], ("other", 3)),
    **dict.fromkeys(["allow_reflection", "scale", "helmert", "fit_intercept"], ("no", None)),
    **dict.fromkeys(["Cs", "gammas", "priors"], ([], [1, -1], [1, np.nan], "wide")),
    **dict.fromkeys(["class_weight", "decision_function_shape", "scoring"], ("other", 3)),
    "cv": [1, "other", 2.5],
    "n_jobs": [0, 1.5, 10**6],
    "n_permutations": COUNT[1:],
    "t": [np.nan, np.inf, "half"],
}


@pytest.mark.parametrize("name", EVERY_CALL)
def test_a_bad_parameter_is_named(name):
    unnamed = []
    for parameter in sorted(BAD_PARAMETERS.keys() & parameters(name).keys()):
        # Only this method has a kernel.
        options = {"method": "mmd"} if name == "two_sample_test" else {}
        for value in BAD_PARAMETERS[parameter]:
            try:
                EVERY_CALL[name](GOOD, **{**options, parameter: value})
                unnamed.append((parameter, value, "accepted"))
            except Exception as error:
                if not isinstance(error, ValueError) or not re.search(
                    rf"\b{parameter}\b", str(error)
                ):
                    unnamed.append((parameter, value, repr(error)))
    assert not unnamed, "\n".join(map(str, unnamed))
