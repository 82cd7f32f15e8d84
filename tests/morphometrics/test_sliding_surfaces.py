"""Sliding on surfaces, with and without meshes."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull

import kendall_ext as ke
from helpers.reference import reposed
from helpers.semilandmarks import meshes, on_polyline, on_surfaces, share_left, surfaces

criteria = pytest.mark.parametrize("criterion", ["bending", "procrustes"])

X, SURFACE = surfaces(3, 60, spacing_seed=1)
MESHES = meshes(3, 400)


def off_surface(shapes):
    return np.abs(shapes - on_surfaces(len(shapes), shapes / [1.4, 1.0, 0.8])).max()


def off_mesh(points, mesh):
    """The largest distance from the plane of the face that a ray from the origin crosses."""
    vertices, faces = mesh
    weights = np.einsum("pi,fij->pfj", points, np.linalg.inv(vertices[faces]))
    crossed = weights[np.arange(len(points)), weights.min(axis=2).argmax(axis=1)]
    return np.abs(crossed.sum(axis=1) - 1).max()


@criteria
@pytest.mark.parametrize("kind", ["open", "closed", "mesh"])
def test_two_samplings_lose_95_per_cent_of_their_difference(kind, criterion):
    lowest = -1 if kind == "closed" else 0
    (first, surface), (second, _) = (
        surfaces(6, 150, spacing_seed=s, lowest=lowest) for s in (1, 2)
    )
    model = ke.SlidingLandmarks(surface=surface, criterion=criterion)
    if kind == "mesh":
        assert share_left(model, first, second, meshes=2 * meshes(6, 1000)) < 0.01
    else:
        assert share_left(model, reposed(first), reposed(second, seed=1)) < 0.05


def test_digitising_noise_on_dense_points_does_not_become_long_slides():
    (first, surface), (second, _) = (
        surfaces(3, 1000, spacing_seed=seed, every=200, noise=0.01) for seed in (1, 2)
    )
    assert share_left(ke.SlidingLandmarks(surface=surface), first, second) < 0.45  # Noise is 0.3.


@criteria
def test_without_a_mesh_points_stay_on_the_true_surface(criterion):
    shapes, surface = surfaces(5, 300, spacing_seed=1)
    slid = ke.SlidingLandmarks(surface=surface, criterion=criterion).fit_transform(shapes)
    assert_array_equal(slid[:, ::12], shapes[:, ::12])
    assert off_surface(slid) < 0.03 * np.abs(slid - shapes).max()


@criteria
def test_points_on_a_sparse_surface_come_to_rest(criterion):
    shapes, surface = surfaces(5, 30, spacing_seed=1, every=5, noise=0.03)
    loose, tight = (
        ke.SlidingLandmarks(surface=surface, criterion=criterion, tol=tol).fit_transform(shapes)
        for tol in (1e-4, 1e-8)
    )
    assert ke.distance(loose, tight).max() < 1e-3


def test_a_dense_curve_can_border_a_surface():
    def sample(seed):
        shapes, surface = surfaces(5, 80, spacing_seed=seed, lowest=0.15)
        uneven = np.random.default_rng(seed).uniform(-0.3, 0.3, (5, 150)) * (np.arange(150) > 0)
        angles = 2 * np.pi * (np.arange(150) + uneven) / 150
        rim = on_surfaces(5, np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1))
        return np.concatenate([shapes, rim], axis=1), surface

    (first, surface), (second, _) = sample(1), sample(2)
    rim = [*range(80, 230), 80]
    model = ke.SlidingLandmarks(curves=[rim], surface=surface)
    assert share_left(model, first, second) < 0.05
    slid = model.transform(first)
    assert on_polyline(slid[0, rim], first[0, rim])[0].max() < 1e-12
    assert off_surface(slid) < 0.02
    own = meshes(5, 1000)
    assert off_mesh(model.transform(first, meshes=own)[0, model.curves_[:, 1]], own[0]) < 1e-12


@criteria
def test_points_end_on_their_own_mesh_and_within_its_edge(criterion):
    cut = [(v, f[(v[f, 2] > -0.01).any(axis=1)]) for v, f in meshes(3, 1500)]
    shapes = X.copy()
    shapes[..., 2] = np.abs(X[..., 2])
    shapes = on_surfaces(3, shapes / [1.4, 1.0, 0.8])
    model = ke.SlidingLandmarks(surface=SURFACE, criterion=criterion)
    model.fit(surfaces(3, 60, spacing_seed=1, lowest=-0.3)[0])  # Its mean reaches past the edge.
    slid = model.transform(shapes, meshes=cut)
    assert_array_equal(slid[:, ::12], shapes[:, ::12])
    for shape, mesh in zip(slid, cut, strict=True):
        assert off_mesh(shape[SURFACE], mesh) < 1e-12
        assert mesh[0][mesh[1], 2].min() - 1e-12 <= shape[:, 2].min() < 0


def test_a_mesh_with_sharp_edges_and_empty_faces():
    corners = np.array(np.meshgrid([-1.4, 1.4], [-1, 1], [-0.8, 0.8])).reshape(3, -1).T
    box = corners, np.r_[ConvexHull(corners).simplices, [[0, 0, 1], [2, 2, 2]]]
    shapes = X / np.abs(X / [1.4, 1, 0.8]).max(axis=2, keepdims=True)
    slid = ke.SlidingLandmarks(surface=SURFACE).fit_transform(shapes, meshes=[box] * 3)
    assert_allclose(np.abs(slid / [1.4, 1, 0.8]).max(axis=2), 1)
    assert ke.pairwise_distances(slid).max() < 0.5 * ke.pairwise_distances(shapes).max()


def test_pose_and_units_do_not_matter():
    model = ke.SlidingLandmarks(surface=SURFACE)
    assert_allclose(model.fit_transform(reposed(X)), reposed(model.fit_transform(X)), atol=1e-8)
    expected = model.fit_transform(X, meshes=MESHES)
    assert_array_equal(model.fit(X, meshes=MESHES).transform(X, meshes=MESHES), expected)
    for unit in (2.0**-600, 2.0**600):
        scaled = [(vertices * unit, faces) for vertices, faces in MESHES]
        assert_allclose(model.fit_transform(X * unit, meshes=scaled) / unit, expected, atol=1e-9)


@pytest.mark.parametrize("kind", ["object", "ply", "obj", "STL", "stl_ascii"])
def test_files_and_trimesh_objects_give_what_arrays_give(kind, tmp_path):
    trimesh = pytest.importorskip("trimesh")
    given = [trimesh.Trimesh(*mesh) for mesh in MESHES]
    if kind != "object":
        paths = [tmp_path / f"skull {i}.{kind[:3]}" for i in range(3)]
        for mesh, path in zip(given, paths, strict=True):
            mesh.export(path, file_type=kind.lower())
        given = [paths[0], *map(str, paths[1:])]
    model = ke.SlidingLandmarks(surface=SURFACE)
    expected = model.fit_transform(X, meshes=MESHES)
    assert_allclose(model.fit_transform(X, meshes=given), expected, atol=1e-4)
    assert_allclose(model.transform(X[1], meshes=given[1]), expected[1], atol=1e-4)


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.stl", "a.vtk"])
def test_a_file_without_a_mesh_is_named(name, tmp_path):
    pytest.importorskip("trimesh")
    (tmp_path / name).write_text("no mesh\n")
    with pytest.raises(ke.SpecimenError, match=f"meshes: specimen 2 has .*{name}, which"):
        ke.SlidingLandmarks(surface=SURFACE).fit(X, meshes=[*MESHES[:2], tmp_path / name])


def test_a_file_that_is_cut_short_is_not_a_smaller_mesh(tmp_path):
    mesh = pytest.importorskip("trimesh").Trimesh(*MESHES[0])
    model = ke.SlidingLandmarks(surface=SURFACE).fit(X)
    obj = mesh.export(file_type="obj").encode().rstrip()
    for name, content, message in [
        ("a.ply", mesh.export(file_type="ply", encoding="ascii")[:-200], "cut short"),
        ("b.ply", mesh.export(file_type="ply")[:-200], "cut short"),
        ("a.obj", b"# Faces: %d\n" % len(mesh.faces) + obj.rpartition(b"\nf")[0], "cut short"),
        ("a.stl", b"", "empty"),
        ("c.ply", b"version https://git-lfs.github.com/spec/v1\n", "only a Git LFS pointer"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ke.SpecimenError, match=f"{name}, which is {message}"):
            model.transform(X[0], meshes=tmp_path / name)
    (tmp_path / "b.obj").write_bytes(obj.rpartition(b"\nf")[0])
    with pytest.warns(UserWarning, match="may be cut short"):
        model.transform(X[0], meshes=tmp_path / "b.obj")


def test_only_files_need_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    model = ke.SlidingLandmarks(surface=SURFACE).fit(X, meshes=MESHES)
    with pytest.raises(ImportError, match=r"\[mesh\]"):
        model.transform(X[0], meshes=["skull.ply"])


def test_bad_meshes_are_named():
    vertices, faces = MESHES[1]
    model = ke.SlidingLandmarks(surface=SURFACE).fit(X)
    for mesh, message in [
        ((vertices * 1000, faces), "has a mesh that does not match it: landmark 1 "),
        ((vertices + 0.2, faces), "has a mesh that does not match it"),
        ((vertices, faces + 1), "has the index 400 in face"),
        ((vertices, faces[:0]), "needs vertices and at least one face"),
        ((vertices * [1, np.nan, 1], faces), "has NaN, infinity or a huge value at vertex 0"),
        ((faces, vertices), r"needs \(v, 3\) vertices and \(f, 3\) integer faces"),
        (None, "needs a path"),
    ]:
        for call in (model.fit, model.transform):
            with pytest.raises(ke.SpecimenError, match=f"meshes: specimen 1 {message}"):
                call(X, meshes=[MESHES[0], mesh, MESHES[2]])
    for given, message in [(MESHES[:2], "2 meshes, but X has 3"), ("a.ply", "must be a list")]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, meshes=given)


def test_bad_surfaces_are_named():
    twins = X.copy()
    twins[1, 8] = twins[1, 5]
    for shapes, options, message in [
        (X, {"surface": [1, 60]}, "surface has the index 60"),
        (X, {"surface": [1, 2, 1]}, "surface has landmark 1 twice"),
        (X, {"surface": np.ones(60, bool)}, "surface must be a sequence of landmark indices"),
        (X, {"surface": [1], "curves": [[0, 1, 2]]}, "Landmark 1 is in surface, but also"),
        (X[..., :2], {"surface": [1]}, "surface needs landmarks in 3 dimensions"),
        (X * [1, 0, 0], {"surface": [1]}, "specimen 0 has no surface at landmark 1"),
        (
            twins,
            {"surface": SURFACE},
            "specimen 1 has landmarks 5 and 8, neighbours on the surface",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.SlidingLandmarks(**options).fit(shapes)
