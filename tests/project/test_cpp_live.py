"""C++ answers as Python does for every kind of model that it runs, and sessions never allocate."""

import sys
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import calibration
from sklearn.base import is_regressor
from sklearn.calibration import CalibratedClassifierCV as Calibrated
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline

import kendall_ext as ke
from helpers import reference as ref
from helpers.cpp import SOURCE, build_programs, run
from helpers.paths import DATA

ANSWERED, TOO_FEW_LANDMARKS, INCOMPLETE, TOO_FEW_FRAMES = range(4)
METHODS = ["sigmoid", "isotonic"] + ["temperature"] * hasattr(calibration, "_TemperatureScaling")
RUN_IN_CPP = """ShapeDiscriminant ShapeKNeighborsClassifier ShapeKernelRidge ShapeOneClassSVM
    ShapeSVC ShapeSVCCV ShapeSVR isotonic low_rank pipeline polynomial search sigmoid"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return build_programs(tmp_path_factory.mktemp("live"), "answer_frames", "live_hands")


@pytest.fixture
def in_cpp(programs, tmp_path):
    """Runs a model or its file on frames, and gives the answers by route."""

    def answers(model, frames, *options):
        if hasattr(model, "fit"):
            ke.save(model, tmp_path / "model.kem")
            model = tmp_path / "model.kem"
        np.asarray(frames, float).tofile(tmp_path / "frames")
        output = run(programs / "answer_frames", model, tmp_path / "frames", *map(str, options))
        lines = defaultdict(list)
        for route, _, rest in (line.partition(" ") for line in output.splitlines()):
            lines[route].append(rest)
        assert lines.pop("allocations") == ["0"]
        classes = lines.pop("class", [])
        return {route: [parsed(row, classes) for row in rows] for route, rows in lines.items()}

    return answers


def parsed(row, classes):
    status, label, n_missing, typicality, *numbers = map(float, row.split())
    return SimpleNamespace(
        status=status,
        label=classes[int(label)] if label >= 0 else None,
        n_missing=n_missing,
        typicality=typicality,
        numbers=numbers,
    )


def typicality(model, X):
    if isinstance(model, Pipeline):
        return typicality(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if isinstance(model, Calibrated):
        return np.mean([typicality(m.estimator, X) for m in model.calibrated_classifiers_], axis=0)
    known = getattr(model, "typicality_", None)
    return model.typicality(X) if known else np.full(len(X), np.nan)


def assert_agree(answers, model, X):
    assert [answer.status for answer in answers] == [ANSWERED] * len(X)
    scores = next(m for m in ("decision_function", "predict_proba", "predict") if hasattr(model, m))
    tables = [getattr(model, m)(X) for m in (scores, "predict_proba") if hasattr(model, m)]
    assert_allclose([a.numbers for a in answers], np.column_stack(tables), rtol=1e-9, atol=1e-9)
    assert_allclose([a.typicality for a in answers], typicality(model, X), rtol=1e-9)
    if not is_regressor(model):
        assert_array_equal([a.label for a in answers], model.predict(X).astype(str))


def assert_all_routes_agree(routes, model, X):
    assert_agree(routes["batch"], model, X)
    assert_agree(routes["double"], model, X)
    assert_agree(routes["float"], model, X.astype(np.float32))


def with_gaps(X):
    """Each shape lacks other landmarks: from none to all but m + 2."""
    n, k, m = X.shape
    ranks = np.random.default_rng(0).random((n, k)).argsort(axis=1)
    return np.where((ranks < np.arange(n)[:, None] % (k - m - 1))[..., None], np.nan, X)


def svc(**options):
    return ke.ShapeSVC(with_typicality=True, **options)


COMPLETE = [
    svc(size_weight=0.01),
    svc(orientation_weight=0.05, up=1, decision_function_shape="ovo"),
    ke.ShapeSVC(kernel="linear", allow_reflection=True),
    ke.ShapeSVCCV(Cs=[1, 10], kernel="laplacian", with_typicality=True),
    ke.ShapeOneClassSVM(),
    ke.ShapeSVR(),
    ke.ShapeKernelRidge(),
    make_pipeline(ke.GPA(scale=False), "passthrough", svc(size_weight=0.1)),
    make_pipeline(make_pipeline(ke.GPA(allow_reflection=True)), ke.ShapeSVR()),
    *(Calibrated(svc(), method=method, cv=2) for method in METHODS),
    Calibrated(ke.ShapeSVC(), cv=2, ensemble=False),
]
GAPPY = [
    ke.ShapeDiscriminant(),
    ke.ShapeDiscriminant(n_centers=20, size_weight=0.1, orientation_weight=0.05),
    ke.ShapeKNeighborsClassifier(),
    ke.ShapeKNeighborsClassifier(4, metric="embedding", weights="distance"),
    make_pipeline(ke.LandmarkImputer(method="regression"), ke.GPA(), svc()),
    make_pipeline(ke.LandmarkImputer(method="spline"), ke.ShapeOneClassSVM()),
    make_pipeline(ke.LandmarkImputer(pairs=[[0, 1], [2, 3]]), ke.ShapeKernelRidge()),
    make_pipeline(ke.LandmarkImputer(), Calibrated(ke.ShapeSVC(), cv=2)),
    Calibrated(make_pipeline(ke.LandmarkImputer(), ke.ShapeSVC()), cv=2),
    *(Calibrated(ke.ShapeDiscriminant(), method=method, cv=2) for method in METHODS),
    *(Calibrated(ke.ShapeKNeighborsClassifier(), method=method, cv=2) for method in METHODS),
]


@pytest.mark.parametrize(
    ("names", "m"), [([7, -1], 2), (["é", "a b", "c", "d"], 3)], ids=["2", "4"]
)
@pytest.mark.parametrize("model", COMPLETE + GAPPY, ids=lambda model: " ".join(str(model).split()))
def test_every_kind_of_model_agrees(in_cpp, model, names, m):
    X, y = ref.labelled_shapes(0, 104, len(names), k=10, m=m)
    model.fit(X[24:], y[24:] if is_regressor(model) else np.array(names)[y[24:]])
    new = with_gaps(X[:24]) if model in GAPPY else X[:24]
    assert_all_routes_agree(in_cpp(model, new), model, new)


@pytest.mark.parametrize("method", METHODS)
def test_frozen_models_agree(in_cpp, method):
    X, y = ref.labelled_shapes(1, 120, 3)
    frozen = FrozenEstimator(make_pipeline(ke.GPA(), ke.ShapeSVC()).fit(X[60:], y[60:]))
    model = Calibrated(frozen, method=method).fit(X[20:60], y[20:60])
    assert_all_routes_agree(in_cpp(model, X[:20]), model, X[:20])


def test_what_a_discriminant_chose_for_itself_counts(in_cpp):
    X, _ = ref.labelled_shapes(8, 100)
    y = np.arange(100) % 2
    X *= (np.exp(-ref.log_sizes(X)) * (1 + y))[:, None, None]
    auto = dict.fromkeys(["size_weight", "orientation_weight", "allow_reflection"], "auto")
    model = ke.ShapeDiscriminant(**auto).fit(X[20:], y[20:])
    assert model.size_weight_ > 0
    assert_all_routes_agree(in_cpp(model, with_gaps(X[:20])), model, with_gaps(X[:20]))


def test_a_member_that_lacks_a_class_agrees(in_cpp):
    X, y = ref.labelled_shapes(2, 80, 4)
    folds = [(np.flatnonzero(y[:40] != 1), np.arange(40, 80)), (np.arange(40, 80), np.arange(40))]
    model = Calibrated(ke.ShapeSVC(), cv=folds).fit(X, y)
    assert_all_routes_agree(in_cpp(model, X[:20]), model, X[:20])


def test_large_models_agree(in_cpp):
    """They take other branches: a tree of neighbours, many outputs, more numbers than donors."""
    X, y = ref.labelled_shapes(3, 3000, 3, k=8, m=2)
    wide, labels = ref.labelled_shapes(4, 70, 2, k=60, m=3)
    outputs = np.random.default_rng(0).normal(size=(100, 70))
    for model, new in [
        (ke.ShapeKNeighborsClassifier().fit(X[20:], y[20:]), with_gaps(X[:20])),
        (ke.ShapeKernelRidge(alpha=1, gamma="scale").fit(X[20:120], outputs), X[:20]),
        (ke.ShapeDiscriminant().fit(wide, labels), with_gaps(wide + 0.01)),
        (make_pipeline(ke.LandmarkImputer(), svc()).fit(wide, labels), with_gaps(wide[::-1] ** 3)),
    ]:
        assert_all_routes_agree(in_cpp(model, new), model, new)


@pytest.mark.parametrize("name", RUN_IN_CPP.split())
@pytest.mark.parametrize("folder", sorted((DATA / "models").glob("v*")), ids=lambda path: path.name)
def test_files_of_every_version_agree(in_cpp, folder, name):
    model, stored = ke.load_with_metadata(folder / f"{name}.kem")
    routes = in_cpp(folder / f"{name}.kem", stored["inputs"])
    assert_all_routes_agree(routes, model, stored["inputs"])


@pytest.mark.parametrize(
    ("model", "on_a_gap"),
    [
        (ke.ShapeSVC(), INCOMPLETE),
        (make_pipeline(ke.GPA(), ke.ShapeDiscriminant()), INCOMPLETE),
        (ke.ShapeDiscriminant(), ANSWERED),
        (ke.ShapeKNeighborsClassifier(), ANSWERED),
        (make_pipeline(ke.LandmarkImputer(), ke.ShapeSVC()), ANSWERED),
    ],
    ids=["svc", "gpa", "discriminant", "neighbours", "imputer"],
)
def test_a_session_says_why_it_has_no_answer(in_cpp, model, on_a_gap):
    X, y = ref.labelled_shapes(5, 60, k=8, m=3)
    frames = X[:7].copy()
    frames[0, 2, 1], frames[1, 2, 1] = np.nan, np.inf
    frames[2, 3:], frames[3], frames[4] = np.nan, np.nan, 0
    frames[5] *= 1e30
    routes = in_cpp(model.fit(X, y), frames)
    assert "batch" not in routes
    for answers in routes.values():
        expected = [on_a_gap] * 2 + [TOO_FEW_LANDMARKS] * 3 + [ANSWERED] * 2
        assert [answer.status for answer in answers] == expected
        assert [answer.n_missing for answer in answers] == [1, 1, 5, 8, 0, 0, 0]
        assert all(a.label is None and not a.numbers for a in answers if a.status != ANSWERED)


@pytest.mark.parametrize("method", ["regression", "spline"])
def test_landmarks_too_flat_to_impute_from_get_no_answer(in_cpp, method):
    X, y = ref.labelled_shapes(6, 60, k=8, m=3)
    X[:, :4] = X[:, :1] + np.arange(4)[:, None] * (X[:, 1:2] - X[:, :1])
    model = make_pipeline(ke.LandmarkImputer(method=method), ke.ShapeSVC())
    model = Calibrated(model, cv=2).fit(X, y)
    X[0, 4:] = np.nan
    routes = in_cpp(model, X[:2])
    assert [answer.status for answer in routes["double"]] == [TOO_FEW_LANDMARKS, ANSWERED]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (ke.PGA(2), "it holds a PGA, which only Python runs"),
        (make_pipeline(ke.GPA(), ke.TangentSpace()), "step 'tangentspace' .* is a TangentSpace"),
        (
            Calibrated(Pipeline([("sides", ke.BilateralSymmetry([[0, 1]])), ("svc", svc())]), cv=2),
            "step 'sides' of its pipeline is a BilateralSymmetry, which only Python runs",
        ),
    ],
    ids=["alone", "last", "nested"],
)
def test_other_models_are_refused_by_name(in_cpp, model, words):
    X, y = ref.labelled_shapes(7, 40)
    with pytest.raises(AssertionError, match=words):
        in_cpp(model.fit(X, y), X)


def test_the_example_says_unknown_when_it_should(programs, tmp_path):
    run(sys.executable, SOURCE / "examples" / "made_up_hands.py", tmp_path)
    frames = (tmp_path / "frames.txt").read_text("utf-8")
    said = run(programs / "examples" / "live_hands", tmp_path / "hands.kem", input=frames).split()
    for part, expected in enumerate(["open", "fist", "point", "unknown", "point", "hidden"]):
        counts = Counter(said[20 * part : 20 * part + 20])
        assert counts[expected] >= 19
        assert counts.keys() <= {expected, "unknown"}


def waving(seed, n):
    """Clips of 8 to 14 frames, in which the class decides which landmark moves."""
    rng = np.random.default_rng(seed)
    pose, y = np.random.default_rng(0).normal(size=(6, 2)), np.arange(n) % 3
    clips = [pose + 0.05 * rng.normal(size=(length, 6, 2)) for length in rng.integers(8, 15, n)]
    for clip, label in zip(clips, y, strict=True):
        clip[:, label, 0] += np.sin(np.linspace(0, 3, len(clip)))
    return clips, y


@pytest.mark.parametrize(
    "last",
    [[svc()], [ke.ShapeDiscriminant()], [ke.LandmarkImputer(), Calibrated(ke.ShapeSVC(), cv=2)]],
    ids=["svc", "discriminant", "imputer"],
)
def test_a_stream_is_answered_window_by_window(in_cpp, last):
    stack = ke.StackFrames(5, travel=0.5, spacing="path", gain=3, exponent=0.5, mirror=True)
    model = make_pipeline(stack, *last).fit(*waving(0, 45))
    stream = np.concatenate(waving(1, 4)[0])
    stream[18:, :, 0] *= -1
    stream[10], stream[13], stream[15:18, 2] = np.nan, 0, np.nan
    if hasattr(model, "predict_proba"):  # These take a landmark that no frame has.
        stream[22:, 4] = np.nan
    for window, fewest, options in [(stack.typical_length_, None, ()), (7, 3, (7, 3))]:
        routes = in_cpp(model, stream, *options)
        start = (fewest or (window + 1) // 2) - 1
        windows = [stream[max(0, end - window) : end] for end in range(start + 1, len(stream) + 1)]
        assert [answer.status for answer in routes["double"][:start]] == [TOO_FEW_FRAMES] * start
        assert_agree(routes["double"][start:], model, windows)
        assert_agree(routes["batch"], model, [stream])


def test_a_stream_says_when_it_has_lost_the_subject(in_cpp):
    model = Calibrated(make_pipeline(ke.StackFrames(5), ke.ShapeSVC()), cv=2).fit(*waving(0, 30))
    stream = np.concatenate(waving(1, 3)[0])[:16]
    stream[4:8], stream[10:, 0] = 0, np.nan
    statuses = [answer.status for answer in in_cpp(model, stream, 4, 2)["float"]]
    waiting, answered = [TOO_FEW_FRAMES], [ANSWERED]
    assert statuses == waiting + answered * 5 + waiting * 3 + answered * 4 + [INCOMPLETE] * 3


def test_a_window_that_python_cannot_stack_gets_no_answer(in_cpp):
    model = make_pipeline(ke.StackFrames(5), ke.ShapeDiscriminant()).fit(*waving(0, 30))
    stream = waving(1, 1)[0][0][:8]
    stream[3] *= 1e160
    with pytest.raises(ke.SpecimenError, match="differ too much in size"):
        model.predict([stream])
    routes = in_cpp(model, stream, 4, 1)
    assert "batch" not in routes
    statuses = [answer.status for answer in routes["double"]]
    assert statuses == [ANSWERED] * 3 + [TOO_FEW_LANDMARKS] * 3 + [ANSWERED] * 2
    assert_agree(routes["double"][6:], model, [stream[3:7], stream[4:]])  # The first sets the unit.
