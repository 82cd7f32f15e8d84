"""shape_anova against textbook formulas."""

import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kendall_ext as ke
from helpers.linear import extra_ss, hat, indicators, random_tree, studentised
from helpers.reference import log_sizes, mirrored, random_shapes, reposed

N = 48
RNG = np.random.default_rng(0)
A = RNG.permutation(np.repeat(list("pqr"), [10, 15, 23]))
B = RNG.choice(["f", "m"], N)
LAKE = np.char.add(A, RNG.choice(list("123"), N))
DATA = {"a": A, "b": B, "lake": LAKE, "x": RNG.normal(5, 1, N), "code": np.arange(N) % 4}
X = reposed(random_shapes(1, N, 6, 2, 0.1))
Y = ke.TangentSpace().fit_transform(X)
SIZE = log_sizes(X)


def fit(formula, *arguments, shapes=X, data=DATA, **options):
    options = {"n_permutations": 99, "random_state": 0} | options
    return ke.shape_anova(shapes, formula, data, *arguments, **options)


def effects(factor):
    """Columns whose effects sum to zero."""
    columns = indicators(factor)
    return columns[:, 1:] - columns[:, :1]


@pytest.mark.parametrize(("k", "m"), [(6, 2), (3, 2), (90, 3)])
def test_sums_of_squares_of_each_type(k, m):
    shapes = reposed(random_shapes(2, N, k, m, 0.1))
    logs, s = ke.TangentSpace().fit_transform(shapes), log_sizes(shapes)
    a, b = effects(A), effects(B)
    ab = a * b
    reduced = {
        1: [[], [s], [s, a], [s, a, b]],
        2: [[a, b, ab], [s, b], [s, a], [s, a, b]],
        3: [[a, b, ab], [s, b, ab], [s, a, ab], [s, a, b]],
    }
    total = np.sum(logs**2)
    error = total - extra_ss(logs, [], [s, a, b, ab])
    for ss_type, models in reduced.items():
        table = fit("log_size + a * b", ss_type, shapes=shapes).table
        ss = [
            extra_ss(logs, others, [own]) for others, own in zip(models, [s, a, b, ab], strict=True)
        ]
        assert list(table) == ["term", "df", "ss", "r2", "f", "z", "pvalue"]
        assert table["term"].tolist() == ["log_size", "a", "b", "a:b", "Residuals"]
        assert table["df"].tolist() == [1, 2, 1, 2, N - 7]
        assert_allclose(table["ss"], [*ss, error], rtol=1e-9)
        assert_allclose(table["r2"], table["ss"] / total, rtol=1e-9)
        assert_allclose(table["f"][:4], ss / table["df"][:4] / (error / (N - 7)), rtol=1e-9)


def test_type_three_depends_on_no_reference_level_unit_or_pose():
    expected = fit("log_size * a * b", 3).table
    renamed = {"a": np.where(A == "p", "z", A), "b": B == "f"}
    moved = 1e30 * reposed(np.where((B == "f")[:, None, None], mirrored(X), X), resize=False)
    found = fit(
        "log_size * a * b", 3, shapes=moved, data=pd.DataFrame(renamed), allow_reflection=True
    )
    reference = fit("log_size * a * b", 3, allow_reflection=True).table
    assert_array_equal(reference["df"], expected["df"])
    for column in ("ss", "pvalue"):
        assert_allclose(found.table[column], reference[column], rtol=1e-8)


def test_a_slope_without_its_main_effect_keeps_the_covariates_origin():
    slopes = indicators(B) * DATA["x"][:, None]
    assert_allclose(fit("x:b").table["ss"][0], extra_ss(Y, [], [slopes]), rtol=1e-9)


def test_a_nested_factor_is_the_error_of_the_outer_one():
    result = fit("log_size + a / lake")
    ss_a, ss_lake = (
        extra_ss(Y, [SIZE], [effects(A)]),
        extra_ss(Y, [SIZE, effects(A)], [effects(LAKE)]),
    )
    assert_allclose(result.table["ss"][1:3], [ss_a, ss_lake], rtol=1e-9)
    assert_allclose(result.statistic[1], ss_a / 2 / (ss_lake / 6), rtol=1e-9)
    assert "a is tested against a:lake." in str(result)
    reused = DATA | {"lake": [name[1] for name in LAKE]}
    for same in (
        fit("log_size + a / lake", data=reused),
        fit("log_size + a + lake", random="lake"),
    ):
        assert_allclose(same.statistic, result.statistic, rtol=1e-9)
        assert_array_equal(same.pvalue, result.pvalue)
    assert fit("log_size + a / lake", random=[]).tested_against["a"] == "Residuals"


def test_the_pvalue_matches_full_enumeration():
    shapes, x = X[:6], np.array([[0, 1], [0, 0], [1, 0], [1, 0], [0, 0], [0, 1]])
    logs = ke.TangentSpace().fit_transform(shapes)
    values = np.array([studentised(logs, x[list(order)]) for order in permutations(range(6))])
    found = fit("C(g)", shapes=shapes, data={"g": x @ [1, 2]}, n_permutations=19999).pvalue
    assert abs(found[0] - np.mean(values >= values[0] - 1e-9)) < 0.012


def test_many_levels_are_tested_by_the_same_statistic():
    rng, columns = np.random.default_rng(0), effects(LAKE)
    values = np.array([studentised(Y, rng.permutation(columns)) for _ in range(600)])
    observed, table = studentised(Y, columns), fit("lake", n_permutations=9999).table
    assert abs(table["pvalue"][0] - np.mean(values >= observed)) < 0.07
    assert abs(table["z"][0] - (observed - values.mean()) / values.std()) < 0.25


def test_threads_change_no_bit_and_a_result_pickles():
    shapes = random_shapes(3, 400, 30, 3, 0.1)
    data = {"g": np.arange(400) % 10 + 0.0}
    one, other = (fit("log_size * C(g)", shapes=shapes, data=data, n_jobs=j) for j in (1, 3))
    other = pickle.loads(pickle.dumps(other))
    for name in ("ss", "z", "pvalue"):
        assert_array_equal(one.table[name], other.table[name])
    assert_array_equal(one.pairwise("g")["z"], other.pairwise("g")["z"])


@pytest.mark.parametrize("k", [5, 40])
def test_a_tree_gives_generalised_least_squares_in_any_row_order(k):
    rng = np.random.default_rng(k)
    text, covariance = random_tree(rng, 14)
    shapes, x, ids = (
        random_shapes(4, 12, k, 3, 0.1),
        rng.normal(size=12),
        np.char.add("t", np.arange(12).astype(str)),
    )
    values, vectors = np.linalg.eigh(covariance[:12, :12])
    root = vectors.T / np.sqrt(values)[:, None]
    logs, one = root @ ke.TangentSpace().fit_transform(shapes), root.sum(axis=1)
    full = hat(one, root @ x)
    expected = [np.sum((P @ logs) ** 2) for P in (full - hat(one), np.eye(12) - full)]
    result = fit("x", shapes=shapes, data={"x": x}, tree=text, ids=ids)
    assert_allclose(result.table["ss"], expected, rtol=1e-9)
    for rows in (rng.permutation(12), np.tile(np.arange(12), 2)):
        again = fit("x", shapes=shapes[rows], data={"x": x[rows]}, tree=text, ids=ids[rows])
        for name in ("df", "ss", "pvalue"):
            assert_allclose(again.table[name], result.table[name], rtol=1e-8)
    with pytest.raises(ValueError, match="no tip for 'owl'"):
        fit("x", shapes=shapes, data={"x": x}, tree=text, ids=[*ids[1:], "owl"])


def test_copies_of_specimens_add_no_evidence():
    expected = fit("a + x")
    twice = fit(
        "a + x", shapes=np.tile(X, (2, 1, 1)), data={k: np.tile(v, 2) for k, v in DATA.items()}
    )
    assert_allclose(twice.statistic, expected.statistic, rtol=1e-8)
    assert_array_equal(twice.pvalue, expected.pvalue)


def test_predicted_and_adjusted_shapes():
    space, result = ke.TangentSpace().fit(X), fit("poly(x, 2) + log_size * b + C(code)")
    x, b = DATA["x"], effects(B)
    columns = np.column_stack(
        [
            np.ones(N),
            SIZE - SIZE.mean(),
            x,
            x**2,
            b,
            b[:, 0] * (SIZE - SIZE.mean()),
            effects(DATA["code"]),
        ]
    )
    beta = np.linalg.lstsq(columns, Y, rcond=None)[0]
    some = {name: values[3:5] for name, values in (DATA | {"log_size": SIZE}).items()}
    assert_allclose(space.transform(result.predict(some)), (columns @ beta)[3:5], atol=1e-10)
    without = Y - columns[:, [1, 4]] @ beta[[1, 4]]
    assert_allclose(space.transform(result.adjusted(["log_size", "b"])), without, atol=1e-10)
    with pytest.raises(ValueError, match="b has the level 'juvenile'"):
        result.predict(some | {"b": "juvenile"})
    with pytest.raises(ValueError, match="'log_size', which is not a column"):
        result.predict(DATA)


def test_a_random_factor_may_be_left_out_of_a_prediction():
    lakes = [Y[lake == LAKE].mean(axis=0) for lake in np.unique(LAKE[A == "q"])]
    found = ke.TangentSpace().fit(X).transform(fit("a / lake").predict({"a": "q"}))
    assert_allclose(found[0], np.mean(lakes, axis=0), atol=1e-10)


def test_pairwise_means_and_slopes():
    first, second = np.triu_indices(3, 1)
    lines = [
        np.linalg.lstsq(
            np.c_[np.ones(N), SIZE - SIZE.mean()][level == A], Y[level == A], rcond=None
        )[0]
        for level in "pqr"
    ]
    result = fit("log_size * a")
    for term, vectors in zip(["a", "a:log_size"], np.swapaxes(lines, 0, 1), strict=True):
        table = result.pairwise(term)
        assert [*table["first"], *table["second"]] == list("ppqqrr")
        assert_allclose(
            table["distance"], np.linalg.norm(vectors[first] - vectors[second], axis=1), rtol=1e-9
        )
        assert (table["pvalue"] >= table["raw_pvalue"]).all()
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert_allclose(np.cos(np.radians(table["angle"])), (units @ units.T)[first, second], atol=1e-9)
    assert_array_equal(fit("x + b").pairwise("b")["pvalue"], fit("x + b").pvalue[1:])


def test_disparity_is_the_mean_squared_residual():
    table = fit("a").disparity("a").table
    assert_allclose(
        table["variance"], [Y[level == A].var(axis=0).sum() for level in "pqr"], rtol=1e-9
    )
    assert_allclose(
        table["unbiased"], [Y[level == A].var(axis=0, ddof=1).sum() for level in "pqr"], rtol=1e-9
    )
    assert_allclose(
        fit("1").disparity(B).table["variance"][0], np.sum(Y[B == "f"] ** 2, axis=1).mean()
    )


def spoiled(name, value):
    return {"data": DATA | {name: [*DATA[name][:7].tolist(), value, *DATA[name][8:].tolist()]}}


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a", spoiled("a", None), "a is missing for specimen 7"),
        ("a", spoiled("a", np.nan), "a is missing for specimen 7"),
        ("a", spoiled("a", ""), "a is missing for specimen 7"),
        ("x", spoiled("x", np.nan), "x is NaN or infinity for specimen 7"),
        ("center(x)", spoiled("x", np.nan), "x is NaN or infinity for specimen 7"),
        ("log(x)", spoiled("x", -1), r"log\(x\) is NaN or infinity for specimen 7"),
        ("x", spoiled("x", "n/a"), "x mixes values"),
        ("sex", {}, "'sex', which is not a column"),
        ("log(depth)", {}, "depth"),
        ("a", {"data": {"a": A[1:]}}, r"a must have shape \(48,\)"),
        (
            "a * b",
            {"data": {"a": A, "b": np.where(A == "q", "f", B)}},
            "a = 'q' and b = 'm'|b = 'm' and a = 'q'",
        ),
        ("a + lake", {}, "lake is confounded with a"),
        ("x + I(2 * x)", {}, "confounded with x"),
        ("a", {"data": {"a": ["p"] * N}}, "a has one level"),
        ("x", {"data": {"x": [2.5] * N}}, "x varies too little"),
        ("a / code", {}, r"Write C\(code\)"),
        ("code / lake", {"data": {"code": (A == "p") * 3 + 4, "lake": LAKE}}, r"Write C\(code\)"),
        ("a + code", {"random": "code"}, r"Write C\(code\)"),
        ("a", {"random": "pond"}, "random must name"),
        ("a", {"groups": A}, "no independent specimens"),
        ("C(i)", {"data": {"i": range(N)}}, "more than 48 specimens"),
        ("log_size", {"shapes": ke.preshape(X)}, "one size"),
        ("shape ~ a", {}, "right-hand side"),
        ("a + (1 | lake)", {}, "random="),
        ("a - 1", {}, "intercept"),
        ("a +* b", {}, "cannot be read"),
        ("a", {"data": A}, "data must be"),
        ("a", {"ss_type": 4}, "ss_type"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(ValueError, match=message):
        fit(formula, **options)
