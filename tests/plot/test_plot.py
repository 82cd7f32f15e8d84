import io
import subprocess
import sys

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kendall_ext as ke
from helpers.reference import labelled_shapes
from kendall_ext import plot

LINKS = [(0, 1), (1, 2)]
AWKWARD = ["$\\nonsense$", "_hidden"]


def axes(m=2):
    return Figure().add_subplot(projection="3d" if m == 3 else None)


def svg(ax):
    file = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    return file.getvalue()


PICTURES = {
    "configurations": lambda X, y, ax: plot.configurations(X, LINKS, labels=y, ax=ax),
    "aligned": lambda X, y, ax: plot.aligned(X, LINKS, landmark_names="abcdef", ax=ax),
    "morphospace": lambda X, y, ax: plot.morphospace(X[:, 0], components=range(X.shape[2]), ax=ax),
    "mode": lambda X, y, ax: plot.mode(ke.PGA(n_components=2).fit(X), 1, LINKS, ax=ax),
    "geodesic": lambda X, y, ax: plot.geodesic(X[0], X[1], LINKS, ax=ax),
    "difference": lambda X, y, ax: plot.difference(X[0], X[1], LINKS, ax=ax),
    "series": lambda X, y, ax: plot.series(X[:2], "ab", magnify=2, ax=ax),
    "clip": lambda X, y, ax: plot.clip(X, ax=ax),
    "deformation_grid": lambda X, y, ax: plot.deformation_grid(X[0], X[1], LINKS, ax=ax),
}


@pytest.mark.parametrize(("m", "shown"), [(2, 2), (3, 3), (3, 2)])
@pytest.mark.parametrize("name", PICTURES)
def test_pictures_draw_with_equal_units(name, m, shown):
    ax = axes(shown)
    assert PICTURES[name](*labelled_shapes(0, 12, m=m), ax) is ax
    assert "<path" in svg(ax)
    if shown == 2:
        assert ax.get_aspect() == 1
    else:
        units = np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1) / ax.get_box_aspect()
        np.testing.assert_allclose(units, units[0])


def test_arrows_add_up_to_the_procrustes_distance():
    x, y = labelled_shapes(0, 2, m=2)[0]
    arrows = plot.difference(x, y, magnify=2, ax=axes()).collections[-1]
    expected = 2 * ke.distance(x, y, metric="partial_procrustes")
    assert np.linalg.norm([arrows.U, arrows.V]) == pytest.approx(expected)


def test_an_affine_change_leaves_grid_lines_straight():
    x = labelled_shapes(0, 2, m=2)[0][0]
    ax = plot.deformation_grid(x, x @ [[1, 0.4], [0, 1]], (), ax=axes())
    for line in ax.collections[0].get_segments():
        np.testing.assert_allclose(np.diff(line, 2, axis=0), 0, atol=1e-12)


def test_labels_stay_text():
    for ax in (
        plot.morphospace(np.eye(2), AWKWARD, ax=axes()),
        plot.morphospace(np.eye(2), ids=AWKWARD, ax=axes()),
        plot.confusion_matrix(AWKWARD, AWKWARD, ax=axes()),
    ):
        assert all(label in svg(ax) for label in AWKWARD)


def test_confusion_rows_are_the_truth():
    ax = plot.confusion_matrix(list("aaab"), list("abbb"), ax=axes())
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "1", (1, 0): "2", (1, 1): "1"}


@pytest.mark.parametrize("gammas", [{}, {"svc__gamma": [0.01, 1, "scale"]}])
def test_search_surface(gammas):
    X, y = labelled_shapes(0, 30)
    search = GridSearchCV(make_pipeline(SVC()), {"svc__C": [0.1, 10], **gammas}, cv=2)
    ax = plot.search_surface(search.fit(X.reshape(30, -1), y), ax=axes())
    surface = ax.images[0].get_array()
    np.testing.assert_array_equal(surface.T.ravel(), search.cv_results_["mean_test_score"])
    column, row = (round(corner + 0.5) for corner in ax.patches[0].get_xy())
    assert surface[row, column] == search.best_score_


def test_bad_arguments():
    with pytest.raises(ValueError, match="links must be"):
        plot.configurations(np.eye(2), [(0, 2)], ax=axes())
    with pytest.raises(ValueError, match="2 or 3 dimensions"):
        plot.configurations(np.eye(4), ax=axes())
    with pytest.raises(ValueError, match="fitted search"):
        plot.search_surface(SVC(), ax=axes())


def test_imports():
    script = """
import sys, numpy, kendall_ext as ke
sys.modules["matplotlib"] = None
try:
    ke.plot
except ImportError as error:
    print(error)
del sys.modules["matplotlib"]
from matplotlib.figure import Figure
ke.plot.configurations(numpy.eye(2), ax=Figure().add_subplot())
assert "matplotlib.pyplot" not in sys.modules
import matplotlib
matplotlib.use("agg")
assert ke.plot.morphospace(numpy.eye(3), components=(0, 1, 2)).name == "3d"
"""
    assert 'pip install ".[plot]"' in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )
