"""Captions, names and links must leave a picture readable."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

import kendall_ext as ke
from kendall_ext.plot import _text


def overlaps(ax):
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent().padded(-1) for label in ax.texts]
    return sum(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize(
    "caption", ["Allenopithecus nigroviridis", "Rio_Grande:Santiago", "lake" * 9]
)
def test_long_captions_wrap(caption):
    X = ke.datasets.load_macaques()[0][:5]
    ax = ke.plot.series(X, [caption] * 5, ax=Figure().add_subplot())
    assert not overlaps(ax)
    assert sum("\n" in label.get_text() for label in ax.texts) == 5


def test_neighbours_names_take_different_sides():
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.5], [0.51, 0.5], [0.5, 0.505]])
    ids = [f"Aus species {i}" for i in range(7)]
    assert not overlaps(ke.plot.morphospace(corners, ids=ids, ax=Figure().add_subplot()))


def test_a_font_installed_after_matplotlib_is_found(monkeypatch):
    manager, letter = font_manager.fontManager, "\N{MATHEMATICAL SCRIPT CAPITAL A}"
    paths = [font.fname for font in manager.ttflist if font.name == "STIXGeneral"]
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if f.name == "DejaVu Sans"])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    for name in ("_family_with", "_fonts_by_preference"):
        monkeypatch.setattr(_text, name, getattr(_text, name).__wrapped__)
    assert "STIXGeneral" in _text.literal(letter)["family"]


def test_a_thin_outline_has_no_rungs_and_other_landmarks_are_joined():
    shape = np.array([[0, 0], [2, 0], [4, 0], [4, 0.3], [2, 0.3], [0, 0.3], [5, 0.4]])
    links = ke.plot.wireframe(shape, curves=[[0, 1, 2, 3, 4, 5, 0]]).tolist()
    assert links == [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0], [3, 6]]
