"""Bad input gets a ValueError that names its cause; unusual but valid input just works."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kendall_ext as ke
from helpers import reference as ref

X = ref.random_shapes(0, 8, 7, 3)
FUNCTIONS = [
    ke.centroid_size,
    ke.preshape,
    ke.invariants,
    ke.kernel_matrix,
    ke.pairwise_distances,
    lambda shapes, **options: ke.distance(shapes, X[0], **options),
]


def spoiled(index, value):
    shapes = X.copy()
    shapes[index] = value
    return shapes


BAD_SHAPES = {
    "specimen 5 has NaN at landmark 2": spoiled((5, 2, 1), np.nan),
    "specimen 6 has infinity at landmark 0": spoiled((6, 0, 0), -np.inf),
    "specimen 4 has NaN": np.ma.masked_equal(spoiled((4, 1, 1), -999), -999),
    "specimen 3 .* coincide": spoiled(3, 0.1),
    "no specimens": X[:0],
    "at least 2": X[:, :1],
    "from 1 to 16": ref.random_shapes(0, 2, 7, 17),
    "n_dim": X.reshape(8, 21),
    r"np.transpose\(X, \(2, 0, 1\)\)": X.transpose(1, 2, 0),
    r"got shape \(21,\)": X[0].ravel(),
    r"specimen 1 has shape \(6, 3\)": [X[0], X[1, :6]],
    "Complex": X * 1j,
    "must hold numbers": np.full(X.shape, "a"),
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("message", BAD_SHAPES)
def test_bad_shapes_are_named(function, message):
    with pytest.raises(ValueError, match=message):
        function(BAD_SHAPES[message])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_any_array_like_works(function):
    whole = np.round(100 * X)
    frozen = whole.copy()
    frozen.flags.writeable = False
    misaligned = np.frombuffer(b"\0" + whole.tobytes(), offset=1).reshape(X.shape)
    forms = [whole.tolist(), frozen, misaligned, np.asfortranarray(whole)]
    forms += [whole.astype(dtype) for dtype in (np.int16, np.float32, ">f8", object)]
    forms.append(np.repeat(whole, 2, axis=1)[:, ::2])
    for form in forms:
        assert_array_equal(function(form), function(whole))
    assert_array_equal(function(whole.reshape(8, 21), n_dim=3), function(whole))


def test_n_dim_or_a_single_specimen_overrides_the_order_check():
    triangles = ref.random_shapes(0, 4, 3, 8)
    assert ke.pairwise_distances(triangles, n_dim=8).shape == (4, 4)
    assert ke.centroid_size(triangles[:1]).shape == (1,)


def test_the_first_bad_specimen_is_named_on_any_thread_count():
    shapes = ref.random_shapes(0, 5000, 10, 3)
    shapes[1234:] = np.nan
    with pytest.raises(ValueError, match="Y: specimen 1234 "):
        ke.kernel_matrix(shapes[:3], shapes, n_jobs=5)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "rbf"},
        {"gamma": "auto"},
        {"gamma": 0},
        {"gamma": np.nan},
        {"gamma": None},
        {"degree": 2.5},
        {"degree": 5000, "kernel": "polynomial"},
        {"coef0": -1},
        {"size_weight": -1},
        {"size_weight": 1, "kernel": "linear"},
        {"allow_reflection": "no"},
        {"n_jobs": 0},
        {"n_dim": 2},
    ],
    ids=str,
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ke.kernel_matrix(X, **options)


def test_mismatched_sides_are_named():
    with pytest.raises(ValueError, match="Y has 6 landmarks in 3 dimensions, but X has 7"):
        ke.pairwise_distances(X, X[:, :6])
    with pytest.raises(ValueError, match="X has 8 specimens and Y has 3"):
        ke.distance(X, X[:3])


def test_zero_spread_asks_for_a_number():
    with pytest.raises(ValueError, match="Give gamma as a number"):
        ke.kernel_matrix(ref.reposed(X[[0] * 5]))


def test_results_too_large_for_memory_are_refused():
    with pytest.raises(ValueError, match=r"invariant matrix.* GB"):
        ke.invariants(ref.random_shapes(0, 2, 3000, 16))
    with pytest.raises(ValueError, match=r"kernel matrix.* GB"):
        ke.kernel_matrix(np.zeros((3_000_000, 3, 1)))


def test_importing_loads_numpy_alone():
    code = "import sys, kendall_ext; print({'scipy', 'sklearn', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
