"""What the pictures show: poses, views, colours, and the numbers behind the points."""

from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull
from scipy.stats import special_ortho_group

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext import plot

RANDOM = np.random.default_rng(0)
FISH = np.array([[-4.0, 0], [-1, 1.5], [2, 0.6], [4, 1], [4, -1], [2, -0.6], [-1, -1.2]])
# A snout that is crowded with landmarks, and a vault that is not. The width exceeds the height.
SIDE = np.array([[-3, -1, 0.5], [-2.6, -0.7, 1], [-2, -1, 1.6], [0, -0.8, 2.2], [-1, -0.2, 0.7]])
SKULL = np.r_[SIDE, SIDE * [1, 1, -1], [[1, 2, 0], [4, 0, 0]]]


def axes():
    return Figure().add_subplot()


def noisy(shape, n=30, spread=0.05):
    return shape + spread * np.random.default_rng(1).normal(size=(n, *shape.shape))


def points_in(ax, color):
    return [line.get_xydata() for line in ax.lines if line.get_color() == color]


def words(picture):
    return [node.text for node in ElementTree.fromstring(plot.render(picture)).iter() if node.text]


def test_flat_shapes_lie_as_most_were_digitised():
    X = noisy(FISH[:, ::-1])
    X[:4] *= -1  # The first few are upside down.
    assert_allclose(plot.pose(X), ke.preshape(FISH[:, ::-1]), atol=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_skull_is_seen_from_its_side_however_it_was_scanned(seed):
    found = plot.pose(noisy(SKULL) @ special_ortho_group.rvs(3, random_state=seed))
    expected = ke.preshape(SKULL)
    assert_allclose(found[:, 2], expected[:, 2], atol=0.01)
    assert np.sum(found * expected) > 0.9


@pytest.mark.parametrize("shape", [FISH, SKULL], ids=["2-D", "3-D"])
def test_all_pictures_of_a_data_set_face_one_way(shape):
    X = ref.reposed(noisy(shape, spread=0.01))
    pose, options = plot.pose(X), {"views": "side"}
    pictures = [
        plot.aligned(X, ax=axes(), **options),
        plot.mode(ke.PGA(2).fit(X[5:]), pose=pose, ax=axes(), **options),
        plot.geodesic(X[3], X[4], pose=pose, ax=axes(), **options),
    ]
    for ax in pictures:
        assert_allclose(points_in(ax, "#222222")[0], pose[:, :2], atol=0.01)


def test_three_views_are_projections_at_one_scale_that_do_not_overlap():
    side, top, front = points_in(plot.configurations(SKULL, ax=axes()), "#0072b2")
    x, y, z = SKULL.T
    for found, expected in [(side, [x, y]), (top, [x, -z]), (front, [z, y])]:
        assert np.ptp(found - np.transpose(expected), axis=0).max() < 1e-12
    assert side[:, 0].max() < top[:, 0].min() < top[:, 0].max() < front[:, 0].min()


def test_the_wireframe_is_the_files_or_joins_neighbours():
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([1.5 * np.cos(angles), np.sin(angles)])
    assert plot.wireframe(ring).tolist() == sorted(sorted([i, (i + 1) % 12]) for i in range(12))
    data = ke.io.Landmarks(ring[None], np.array(["a"]), wireframe=((0, 6),), curves=((1, 4),))
    assert plot.wireframe(data).tolist() == [[0, 6], [1, 2], [2, 3]]
    assert len(plot.aligned(data, ax=axes()).collections[0].get_segments()) == 3
    assert not plot.aligned(data, (), ax=axes()).collections


@pytest.mark.parametrize(
    ("model", "name"),
    [(ke.PGA(2), "PC1 ("), (ke.ShapeDiscriminant(), "CV1 ("), (ke.ShapeKernelPCA(2), "Kernel PC1")],
)
def test_the_model_names_the_axes_and_gives_their_ends(model, name):
    X, y = ref.labelled_shapes(0, 45, n_classes=3, m=2, separation=0.4)
    scores = model.fit(X, y).transform(X)
    ax = plot.morphospace(scores, y, model=model, ax=axes())
    assert ax.get_xlabel().startswith(name)
    assert plot.morphospace(scores, ax=axes()).get_xlabel() == "Axis 1"
    highest = np.r_[scores[:, 0].max(), scores[:, 1].mean()]
    (drawn,) = points_in(ax.child_axes[1], "#222222")
    assert ke.distance(drawn, model.inverse_transform(highest[None])[0]) < 1e-7


def test_hulls_hold_all_of_a_class_and_ellipses_most():
    scores = RANDOM.normal(size=(4000, 2)) @ [[2, 1], [0, 1]]
    labels = np.arange(4000) % 2
    hull = plot.morphospace(scores, labels, ax=axes()).patches[0].get_xy()
    assert ConvexHull(hull).volume == pytest.approx(ConvexHull(scores[::2]).volume)
    ellipse = plot.morphospace(scores, labels, regions="ellipse", ax=axes()).patches[0].get_path()
    assert ellipse.contains_points(scores[::2]).mean() == pytest.approx(0.95, abs=0.015)


def test_a_measurement_gets_a_colour_bar_and_codes_get_a_legend():
    scores, ages = RANDOM.normal(size=(300, 2)), RANDOM.uniform(1, 9, 300)
    ages[0] = np.nan
    ax = plot.morphospace(scores, ages, legend_title="age", ax=axes())
    assert ax.get_legend() is None
    assert not ax.patches
    assert ax.child_axes[0].get_ylabel() == "age"
    assert sum(len(line.get_xdata()) for line in ax.lines) == 300
    legend = plot.morphospace(scores, np.arange(300) % 26, ax=axes()).get_legend()
    assert len({(h.get_color(), h.get_marker()) for h in legend.legend_handles}) == 26


def test_a_tree_joins_each_species_to_its_ancestor():
    X = noisy(FISH, 4, 0.3)
    ancestors = ke.ancestral_shapes(X, "((a:1,b:1):1,(c:1,d:1):1);", list("abcd"))
    pga = ke.PGA(2).fit(X)
    ax = plot.morphospace(pga.transform(X), model=pga, tree=ancestors, ax=axes())
    branches, forks = np.array(ax.collections[0].get_segments()), pga.transform(ancestors.shapes)
    assert_allclose(branches[:, 0], forks[[0, 0, 1, 1, 2, 2]])
    assert_allclose(branches[2:, 1], pga.transform(X))


def test_allometry_is_measured_within_classes():
    mean, y = ke.preshape(FISH), np.arange(60) % 2
    growth, offset = ke.log_map(mean, noisy(FISH, 2, 0.3))
    log_size = RANDOM.normal(size=60) + 3 * y
    vectors = np.multiply.outer(0.2 * log_size, growth) + np.multiply.outer(y, offset)
    X = ke.exp_map(mean, vectors - vectors.mean(axis=0)) * np.exp(log_size)[:, None, None]
    (x, score) = points_in(plot.allometry(X, y, ax=axes()), "#0072b2")[0].T
    assert_allclose(x, log_size[::2])
    assert np.polyfit(x, score, 1)[0] == pytest.approx(0.2 * np.linalg.norm(growth), rel=0.01)
    with pytest.raises(ValueError, match="sizes that differ"):
        plot.allometry(ke.preshape(X), ax=axes())


@pytest.mark.parametrize("numbers", [False, True])
def test_pls_shows_the_paired_scores(numbers):
    X = noisy(FISH)
    y = X[:, 0] if numbers else noisy(SKULL)
    model = ke.TwoBlockPLS(2).fit(X, y)
    ax = plot.pls(model, X, y, component=1, ax=axes())
    assert np.corrcoef(ax.lines[0].get_xydata().T)[0, 1] == pytest.approx(model.correlations_[1])
    assert len(ax.child_axes) == (2 if numbers else 4)


def test_a_mesh_of_the_landmarks_follows_them():
    X = noisy(SKULL, spread=0.2)
    pga, faces = ke.PGA(2).fit(X), ConvexHull(X[0]).simplices
    ax = plot.warped_mesh(pga, (X[0], faces), X[0], deviations=[2], views="side", ax=axes())
    drawn = np.concatenate([path.vertices for path in ax.collections[0].get_paths()])
    (expected,) = points_in(plot.mode(pga, deviations=[2], views="side", ax=axes()), "#222222")
    assert np.linalg.norm(drawn[:, None] - expected, axis=2).min(axis=1).max() < 1e-9
    assert ax.child_axes[0].get_ylabel().startswith("Displacement")
    with pytest.raises(ValueError, match="name vertices from 0 to 11"):
        plot.warped_mesh(pga, (X[0], faces + 9), X[0], ax=axes())


def test_a_strip_skips_frames_without_a_detection():
    frames = noisy(FISH, 10)
    frames[0], frames[9], frames[4, 2] = 0, np.nan, np.nan
    ax = plot.clip(frames, n_frames=2, ax=axes())
    assert [text.get_text() for text in ax.texts] == ["2", "9"]
    assert_array_equal(points_in(ax, "#222222")[0], frames[1])


def test_text_stays_text_in_a_saved_svg(tmp_path):
    labels = ["鲤鱼", "<script>$x$</script>", "_a & b"]
    ax = plot.morphospace(np.eye(3), labels, legend_title="種", ax=axes())
    assert {*labels, "種"} <= set(words(ax))
    plot.save(ax, tmp_path / "図.SVG")
    assert (tmp_path / "図.SVG").read_bytes() == plot.render(ax.figure)
    with pytest.raises(ValueError, match="not supported"):
        plot.save(ax, tmp_path / "a.word")
    assert len(list(tmp_path.iterdir())) == 1
