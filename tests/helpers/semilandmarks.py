"""Simulated outlines and surfaces that can be sampled in different ways, and measures of them."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.special import xlogy

import kendall_ext as ke


def outlines(n, k, m=2, *, spacing_seed, closed=True, every=None, noise=0.0):
    """The same n curves for any seed, and their index sequences. Every `every`th point is fixed."""
    shape, spacing = np.random.default_rng(0), np.random.default_rng(spacing_seed)
    every = every or (k if closed else k - 1)
    even = np.arange(k) / (k if closed else k - 1)
    phase = np.pi * np.arange(k) / every
    smooth = sum(spacing.normal(size=(n, 1)) * np.sin(w * phase) / w for w in (1, 2, 3))
    rough = spacing.uniform(-0.25, 0.25, (n, k)) * (np.arange(k) % every > 0)
    angle = (2 if closed else 1) * np.pi * (even + (0.02 * every * smooth + rough) / k)
    radius = 1 + 0.15 * np.cos(3 * angle)
    for wave in (1, 2, 3, 4):
        a, b = 0.04 / wave * shape.normal(size=(2, n, 1))
        radius += a * np.cos(wave * angle) + b * np.sin(wave * angle)
    X = [1.5 * radius * np.cos(angle), radius * np.sin(angle), 0.4 * radius * np.sin(2 * angle)]
    X = np.stack(X[:m], axis=-1) + noise * spacing.normal(size=(n, k, m))
    stops = range(every, k + closed, every)
    return X, [[j % k for j in range(stop - every, stop + 1)] for stop in stops]


def directions(k, lowest):
    """Evenly spread unit vectors with z above `lowest`."""
    z = 1 - (1 - lowest) * (np.arange(k) + 0.5) / k
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(k)
    return np.stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z], -1)


def on_surfaces(n, towards):
    """Where n lumpy ellipsoids lie in some directions, (k, 3) or (n, k, 3)."""
    unit = towards / np.linalg.norm(towards, axis=-1, keepdims=True)
    lumps = 0.04 * np.random.default_rng(0).normal(size=(n, 3, 3))
    radius = 1 + 0.3 * unit.prod(axis=-1) + np.sum(unit @ lumps * unit, axis=-1)
    return radius[..., np.newaxis] * unit * [1.4, 1.0, 0.8]


def surfaces(n, k, *, spacing_seed, lowest=0.0, every=12, noise=0.0):
    """The same n domes for any seed, and the indices of their sliders."""
    spacing = np.random.default_rng(spacing_seed)
    slides = np.arange(k) % every > 0
    even = directions(k, lowest)
    gap = np.sqrt(2 * np.pi * (1 - lowest) / k)
    shift = 0.2 * gap * np.sin(3 * even @ spacing.normal(size=(n, 3, 3)))
    shift += spacing.uniform(-0.25, 0.25, (n, k, 3)) * gap
    X = on_surfaces(n, even + shift * slides[:, np.newaxis])
    return X + noise * spacing.normal(size=X.shape), np.flatnonzero(slides)


def meshes(n, n_vertices=3000):
    """Closed meshes of the surfaces above, with faces in either orientation."""
    even = directions(n_vertices, -1)
    faces = ConvexHull(even).simplices
    return [(vertices, faces) for vertices in on_surfaces(n, even)]


def bending_matrix(source):
    k, m = source.shape
    r = cdist(source, source)
    affine = np.c_[np.ones(k), source]
    kernel = {1: r**3, 2: xlogy(r * r, r)}.get(m, -r)
    return np.linalg.inv(np.block([[kernel, affine], [affine.T, np.zeros((m + 1, m + 1))]]))[:k, :k]


def share_left(model, first, second, **options):
    """The share of the Procrustes distance between two samplings that sliding leaves."""
    slid = model.fit_transform(np.r_[first, second], **options)
    assert model.converged_
    after, before = ke.distance(*np.split(slid, 2)), ke.distance(first, second)
    return np.linalg.norm(after) / np.linalg.norm(before)


def on_polyline(points, vertices):
    """Each point's distance from a polyline, and its place there, counted in vertices."""
    edges = np.diff(vertices, axis=0)
    offsets = points[:, np.newaxis] - vertices[:-1]
    along = np.clip(np.sum(offsets * edges, axis=-1) / np.sum(edges**2, axis=-1), 0, 1)
    distances = np.linalg.norm(offsets - along[..., np.newaxis] * edges, axis=-1)
    nearest = distances.argmin(axis=1)
    return distances.min(axis=1), nearest + along[np.arange(len(points)), nearest]
