import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext import _core
from kendall_ext._geometry import near_copies, neighborhoods
from kendall_ext._geometry.frame_runs import find_recordings

X = ref.random_shapes(0, 50, 10, 2, spread=0.05)


def together(codes):
    return np.equal.outer(codes, codes)


@pytest.mark.parametrize(("times", "error"), [(2, 0.1), (2, 0.4), (3, 0.3), (12, 0.1)])
def test_repeated_measurements_are_found_in_any_order(times, error):
    order = np.random.default_rng(0).permutation(50 * times)
    found = ke.find_replicates(ref.measured_again(X, times, error)[order])
    assert_array_equal(together(found), together(order % 50))


@pytest.mark.parametrize("side_by_side", [False, True])
def test_the_order_of_a_file_shows_repeats_whose_error_is_large(side_by_side):
    order = np.arange(100).reshape(2, 50).T.ravel() if side_by_side else np.arange(100)
    found = ke.find_replicates(ref.measured_again(X, 2, error=0.9)[order])
    assert together(found)[together(order % 50)].all()
    assert found.max() >= 45


@pytest.mark.parametrize(("times", "error"), [(2, 0.6), (3, 0.5), (4, 0.5)])
def test_shuffled_repeats_with_a_large_error_seldom_give_each_other_away(times, error):
    order = np.random.default_rng(0).permutation(50 * times)
    shapes = ref.measured_again(X, times, error)[order]
    found = ke.find_replicates(shapes)
    nearest = np.where(together(found), np.inf, ref.distances(shapes, shapes)).argmin(axis=1)
    assert np.mean(order[nearest] % 50 == order % 50) < 0.15
    assert found.max() >= 45


@pytest.mark.parametrize("error", [0.1, 0.2])
def test_digitisations_nested_in_photographs_of_three_skulls(error):
    def is_found(seed):
        rng = np.random.default_rng(seed)
        skulls = X[0] + 0.05 * rng.normal(size=(3, 1, 1, 10, 2))
        photographs = skulls + 0.05 * error * rng.normal(size=(3, 3, 1, 10, 2))
        digitised = photographs + 0.025 * error * rng.normal(size=(3, 3, 3, 10, 2))
        return np.array_equal(ke.find_replicates(digitised.reshape(27, 10, 2)), np.arange(27) // 9)

    assert np.mean([is_found(seed) for seed in range(20)]) >= 0.85


def species(seed, n):
    """Brownian motion on a tree of pure birth, in the order of its tips."""
    rng, tips = np.random.default_rng(seed), X[:1]
    while len(tips) < n:
        parent = rng.integers(len(tips))
        tips = np.insert(tips, parent, tips[parent], axis=0)
        tips = tips + 0.03 * np.sqrt(rng.exponential(1 / len(tips))) * rng.normal(size=tips.shape)
    return tips


def test_close_sisters_stay_apart_unless_they_were_measured_again():
    assert np.mean([ke.find_replicates(species(seed, 100)).max() + 1 for seed in range(20)]) > 98
    found = ke.find_replicates(ref.measured_again(species(0, 100), 2, error=0.05))
    assert np.mean(found[:100] == found[100:]) > 0.95


def test_small_classes_in_a_row_are_not_cut_into_repeats():
    def is_merged(seed):
        shapes = ref.measured_again(X[:40], 6, 0.6, seed)[np.arange(240).reshape(6, 40).T.ravel()]
        return ke.find_replicates(shapes).max() < 230

    assert np.mean([is_merged(seed) for seed in range(20)]) <= 0.1


@pytest.mark.parametrize("skip", [3, 5])
def test_sparse_frames_of_fast_motions_leave_chance_accuracy(skip):
    rng = np.random.default_rng(0)
    steps = 0.02 * rng.normal(size=(60, 60, 10, 2))
    clips = (X[0] + 0.03 * rng.normal(size=(60, 1, 10, 2)) + steps.cumsum(axis=1))[:, ::skip]
    frames, labels = clips.reshape(-1, 10, 2), np.repeat(np.arange(60) % 2, clips.shape[1])
    model = ke.ShapeKNeighborsClassifier(1)
    assert np.mean(model.fit(frames, labels).predict(None) == labels) > 0.9
    assert np.mean(ke.leave_one_out(model, frames, labels) == labels) < 0.65


def test_groups_ids_and_copies_merge():
    shapes = np.concatenate([X, ref.measured_again(X[7:9], 1, 0.01), ref.reposed(X[20:21])])
    groups = np.r_[0, 0, np.arange(2, 53)]
    ids = np.array(["a", "b", "b", "", "", *map(str, range(48))])
    found = ke.find_replicates(shapes, groups, ids=ids)
    sets = [np.flatnonzero(found == code).tolist() for code in range(found.max() + 1)]
    assert [s for s in sets if len(s) > 1] == [[0, 1, 2], [7, 50], [8, 51], [20, 52]]


def test_ids_come_from_a_file(tmp_path):
    ke.write_landmarks(tmp_path / "a.csv", X, ["a", "a", *map(str, range(48))])
    assert_array_equal(ke.find_replicates(ke.read_landmarks(tmp_path / "a.csv")), np.r_[0, 0:49])


@pytest.mark.parametrize(("n", "k", "m"), [(12, 3, 2), (18, 7, 3), (60, 4, 2), (200, 20, 3)])
def test_independent_specimens_are_seldom_related(n, k, m):
    samples = (ref.random_shapes(seed, n, k, m, spread=0.05) for seed in range(100))
    assert np.mean([ke.find_replicates(sample).max() < n - 1 for sample in samples]) <= 0.08


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("n", "repeated", "times"), [(15, 15, 2), (60, 60, 2), (60, 30, 2), (60, 20, 3)]
)
def test_individuals_are_seldom_joined_because_they_have_repeats(n, repeated, times, named):
    individuals = np.r_[np.arange(n), np.tile(np.arange(repeated), times - 1)]

    def wrong_joins(seed):
        shapes = ref.random_shapes(seed, n, 5, 2, spread=0.05)[individuals]
        shapes = ref.measured_again(shapes, 1, 0.05, seed)
        found = ke.find_replicates(shapes, individuals if named else None)
        return len(set(zip(found, individuals, strict=True))) - len(set(found))

    assert np.mean([wrong_joins(seed) for seed in range(20)]) <= 0.05 * repeated  # The rule's rate.


@pytest.mark.parametrize(("repeated", "times"), [(15, 2), (30, 2), (20, 3)])
def test_repeats_of_some_individuals_are_not_taken_for_sister_species(repeated, times):
    individuals = np.r_[np.arange(60), np.tile(np.arange(repeated), times - 1)]
    for seed in range(10):
        shapes = ref.random_shapes(seed, 60, 7, 2, spread=0.05)[individuals]
        found = ke.find_replicates(ref.measured_again(shapes, 1, 0.1, seed))
        assert together(found)[together(individuals)].all()


def test_the_example_data_have_no_relatives():
    for shapes, labels in (ke.datasets.load_macaques(), ke.datasets.make_houses()):
        assert_array_equal(ke.find_replicates(shapes, labels=labels), np.arange(len(shapes)))


def test_a_tight_class_is_not_one_individual_unless_others_show_it():
    shapes, individuals = ref.measured_again(X, 3), np.tile(np.arange(50), 3)
    assert ke.find_replicates(shapes, labels=individuals).max() == 149
    assert ke.find_replicates(shapes, labels=np.minimum(individuals, 1)).max() == 49


def test_gaps_mirror_images_and_units():
    shapes = ref.measured_again(X, 2)
    shapes[::7, 3] = np.nan
    shapes[50:] = ref.mirrored(shapes[50:])
    for unit in (1, 2.0**600):
        found = ke.find_replicates(unit * shapes, allow_reflection=True)
        assert_array_equal(found, np.tile(np.arange(50), 2))
    assert ke.find_replicates(shapes).max() > 90


@pytest.mark.parametrize("error", [0.1, 0.5])
def test_a_large_study_measured_twice_is_found_by_a_bounded_search(monkeypatch, error):
    monkeypatch.setattr(neighborhoods, "_MOST_COMPARED", 1000)
    shapes = ref.measured_again(ref.random_shapes(1, 1500, 20, 2, spread=0.05), 2, error)
    found = ke.find_replicates(shapes[:-1])
    assert np.mean(found[:1499] == found[1500:]) > (0.999 if error < 0.5 else 0.9)
    assert found.max() >= 1490


@pytest.mark.parametrize(("k", "m", "spread"), [(5, 2, 0.05), (20, 3, 0.05), (12, 3, 10)])
def test_the_screen_of_a_large_set_finds_a_few_near_copies(k, m, spread):
    shapes = ref.random_shapes(2, 3000, k, m, spread=spread)
    rng = np.random.default_rng(5)
    sets = np.split(rng.choice(3000, 60, replace=False), [*range(2, 42, 2), 44])
    for members in sets:
        original = shapes[members[0]]
        error = 0.0002 * k * min(spread, 1) * np.std(original - original.mean(axis=0))
        shapes[members] = original + rng.normal(0, error, (len(members), k, m))
    assert len(neighborhoods.neighborhoods(shapes, _core.Equivalence(False), 1).rows) < 1500
    found = ke.find_replicates(shapes)
    assert all(len(set(found[members])) == 1 for members in sets)
    assert found.max() >= 3000 - 60 + len(sets) - 5


def test_a_large_study_shows_rough_repeats_by_its_order():
    shapes = ref.measured_again(ref.random_shapes(1, 600, 10, 2, spread=0.05), 2, error=0.9)
    found = ke.find_replicates(shapes)
    assert_array_equal(found[:600], found[600:])


def test_frames_come_in_runs_and_sorted_specimens_do_not():
    frames, recording = ref.video(0, 12, 50)
    assert_array_equal(ke.find_replicates(frames, labels=recording % 2), recording)
    runs = ke.find_replicates(frames, labels=recording)  # Each class needs several.
    assert runs.max() == 59
    assert (np.diff(runs) >= 0).all()
    assert_array_equal(ke.find_replicates(frames, recording // 2), recording // 2)
    for n_classes in (4, 20, 100):
        shapes, labels = ref.labelled_shapes(0, 600, n_classes, separation=0.15)
        order = np.argsort(labels, kind="stable")
        assert ke.find_replicates(shapes[order], labels=labels[order]).max() > 590
        assert find_recordings(shapes[order], 0 * labels, _core.Equivalence(False), 1) is None
        if n_classes < 100:  # Without labels, classes of six in a row look just like repeats.
            assert ke.find_replicates(shapes[order]).max() > 590


def test_a_few_recordings_are_found_by_their_jumps_and_stay_whole():
    frames, recording = ref.video(0, 8, 40)
    frames[55] = ref.random_shapes(1, 1, 8, 2)[0]  # One stray frame.
    assert_array_equal(ke.find_replicates(frames, labels=recording // 4), recording)


@pytest.mark.parametrize("tracks", [2, 3, 4])
def test_tracks_that_take_turns_in_the_rows_are_found(tracks):
    frames, recording = ref.video(0, 12, 40)
    order = np.arange(480).reshape(-1, tracks, 40).transpose(0, 2, 1).ravel()
    found = ke.find_replicates(frames[order], labels=recording[order] % 2)
    assert_array_equal(found, recording[order])


def test_long_blocks_of_repeats_are_found():
    order = np.arange(300).reshape(30, 10).T.ravel()
    found = ke.find_replicates(ref.measured_again(X[:10], 30, error=0.05)[order])
    assert_array_equal(found, np.arange(300) // 30)


def test_two_tight_kinds_in_no_order_are_no_blocks():
    for seed in range(20):
        kinds = ref.measured_again(X[:2], 100, 0.01, seed)
        assert ke.find_replicates(np.random.default_rng(seed).permutation(kinds)).max() > 190


def test_unequal_numbers_of_repeats_do_not_hide_each_other():
    def leaked(seed):
        rng = np.random.default_rng(seed)
        individuals = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 7, 60)))
        changes = np.tensordot(rng.normal(size=(60, 8)), rng.normal(0, 0.02, (8, 10, 2)), 1)
        originals = 5 * ke.preshape(X[0]) + changes
        shapes = originals[individuals] + rng.normal(0, 0.01, (len(individuals), 10, 2))
        found = ke.find_replicates(shapes)
        assert found.max() >= 55
        nearest = np.where(together(found), np.inf, ke.pairwise_distances(shapes)).argmin(axis=1)
        return np.mean(individuals[nearest] == individuals)

    assert np.mean([leaked(seed) for seed in range(10)]) < 0.15


@pytest.mark.parametrize("size", [5, 8])
def test_subclasses_are_not_individuals(size):
    houses, kinds = ke.datasets.make_houses(size)
    assert ke.find_replicates(houses, labels=kinds // 2).max() == len(houses) - 1


def test_a_sorted_growth_series_and_species_in_a_trees_order_are_no_video():
    rng = np.random.default_rng(0)
    age = np.sort(rng.random(200))
    series = (
        X[0] + age[:, None, None] * rng.normal(size=(10, 2)) + rng.normal(0, 0.03, (200, 10, 2))
    )
    assert ke.find_replicates(series).max() == 199
    tips = X[:1]
    for _ in range(7):
        tips = np.repeat(tips, 2, axis=0) + rng.normal(0, 0.02, (2 * len(tips), 10, 2))
    assert np.bincount(ke.find_replicates(tips)).max() <= 4


def test_distinct_groups_end_the_search_and_one_copy_does_not_join_the_only_two():
    assert ke.find_replicates(ref.measured_again(X, 2), np.arange(100)).max() == 99
    halves = np.arange(51) // 26
    assert_array_equal(ke.find_replicates(X[np.r_[0:50, 0]], halves), halves)


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), min_size=1, max_size=30))
def test_components_agree_with_scipy(pairs):
    first, second = np.array(pairs).T
    graph = coo_array((np.ones(len(pairs)), (first, second)), shape=(20, 20))
    found = near_copies.components(20, [near_copies.Links(first, second)])
    assert_array_equal(together(found), together(connected_components(graph, directed=False)[1]))


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], r"groups must have shape \(50,\)"), ([np.nan, *range(49)], "missing for specimen 0")],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        ke.find_replicates(X, groups)
