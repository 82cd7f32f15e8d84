"""Faults are found where sound specimens vary widely, in shape or in size."""

from itertools import combinations

import numpy as np
import pytest

import kendall_ext as ke
from helpers.faults import grave, hands, named, skulls
from helpers.reference import mirrored, reposed
from kendall_ext._screening import linkage


def gestures(rng, n=45):
    """Five gestures, photographed from all sides."""
    X = np.concatenate([hands(rng, n // 5) for _ in range(5)])
    return rng.permutation(reposed(X, resize=False)[..., :2])


@pytest.mark.parametrize(("count", "stored"), [(1, False), (7, False), (7, True)])
def test_swaps_are_found_among_unlike_hands(count, stored):
    rng, found, others = np.random.default_rng(0), [], []
    for _ in range(30):
        X, pair = gestures(rng, 90), np.sort(rng.choice(21, 2, replace=False))
        reference = ke.check_landmarks(X[45:], allow_reflection=True).reference if stored else None
        X[:count, pair] = X[:count, pair[::-1]]
        report = ke.check_landmarks(X[:45], reference=reference, allow_reflection=True)
        found += [(i, tuple(pair)) in named(report, "swapped") for i in range(count)]
        others.append(any(index >= count for _, index in grave(report)))
    assert np.mean(found) >= 0.8
    assert np.mean(others) <= 0.05


@pytest.mark.parametrize("stored", [False, True])
def test_mirror_images_are_found_among_hands_that_are_all_unlike(stored):
    rng, found, others = np.random.default_rng(0), [], []
    for _ in range(20):
        X = np.concatenate([hands(rng, 1) for _ in range(90)]) * [1, 1, 0.3]  # A tracker's depth.
        reference = ke.check_landmarks(X[45:]).reference if stored else None
        X[0] = mirrored(X[0])
        faults = grave(ke.check_landmarks(X[:45], reference=reference))
        found.append(("mirrored", 0) in faults)
        others.append(any(index > 0 for _, index in faults))
    assert np.mean(found) >= 0.75
    assert np.mean(others) <= 0.05


def test_the_best_swap_is_that_of_a_search_with_refits():
    Z = ke.preshape(gestures(np.random.default_rng(0), 15))
    precision, swaps = linkage._held_out(Z, Z)
    for i, shape in enumerate(Z[:3]):
        without = np.linalg.inv(np.linalg.inv(precision) - shape @ shape.T)
        misfits = {}
        for a, b in combinations(range(21), 2):
            tried = shape.copy()
            tried[[a, b]] = shape[[b, a]]
            misfits[a, b] = np.trace(tried.T @ without @ tried)
        assert swaps.before[i] == pytest.approx(np.trace(shape.T @ without @ shape))
        assert swaps.after[i] == pytest.approx(min(swaps.before[i], *misfits.values()))


def test_a_shared_displacement_is_found_among_unlike_hands():
    rng = np.random.default_rng(0)
    for landmark in range(21):
        X = gestures(rng)
        X[:7, landmark, 0] += 2 * ke.centroid_size(X[:7])
        report = ke.check_landmarks(X, allow_reflection=True)
        assert named(report, "displaced") == [(i, (landmark,)) for i in range(7)]


@pytest.mark.parametrize("factor", [10, 0.1])
@pytest.mark.parametrize("start", [0, 20, 40])
def test_a_batch_in_another_unit_is_found_among_sizes_that_overlap_it(start, factor):
    rng, X, batch = np.random.default_rng(0), ke.preshape(skulls(60)), set(range(start, start + 20))
    wrong = []
    for _ in range(15):
        sizes = rng.lognormal(0, 0.6, (60, 1, 1))
        sizes[start : start + 20] *= factor
        wrong.append(len(batch ^ {i for i, _ in named(ke.check_landmarks(X * sizes), "rescaled")}))
    assert np.mean(wrong) < 2


def test_a_file_in_another_unit_shows_against_a_reference_of_a_wide_range():
    X = skulls(100) * np.random.default_rng(0).lognormal(0, 0.7, (100, 1, 1))
    reference = ke.check_landmarks(X[:60]).reference
    assert ke.check_landmarks(X[60:], reference=reference).ok
    assert ke.check_landmarks(10 * X[60:], reference=reference).counts["rescaled"] >= 38


def test_specimens_in_the_order_of_their_growth_are_no_batch():
    rng, X = np.random.default_rng(0), skulls(60)
    for _ in range(10):
        sizes = np.sort(300 ** rng.random(60))
        assert "rescaled" not in ke.check_landmarks(X * sizes[:, None, None]).counts


def test_a_reference_without_links_gives_no_findings_that_came_with_them():
    X = gestures(np.random.default_rng(1), 90)
    reference = ke.check_landmarks(X[45:], allow_reflection=True).reference
    older = {name: value for name, value in reference.items() if name != "links"}
    X[:45, [5, 6]] = X[:45, [6, 5]]
    new, old = (
        ke.check_landmarks(X[:45], reference=given, allow_reflection=True)
        for given in (reference, older)
    )
    assert len(old.of_kind("swapped")) < 15 < len(new.of_kind("swapped"))
    assert old.reference.keys() == older.keys()
    with pytest.raises(ValueError, match="reference must be"):
        ke.check_landmarks(X, reference=reference | {"links": np.eye(3)})
