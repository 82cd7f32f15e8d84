import sys

import dendropy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kendall_ext._statistics.trees import as_phylogeny, species_ids
from kendall_ext.io import Landmarks

NEWICK = "((Aus_bus:1,'Cus d''us':2)clade:3,(e:4,spare:1):0.5):7;"
NEXUS = """#nexus
begin taxa; dimensions ntax=4; taxlabels Aus_bus 'Cus d''us' e spare; end;
begin trees; translate 1 Aus_bus, 2 'Cus d''us', 3 e, 4 spare;
tree one = [&R] ((1[&rate=1]:1,2:2):3,(3:4,4:1):5e-1); end;"""
IDS = ["e", "Aus bus", "cus_d'us"]
COVARIANCE = [[4.5, 0, 0], [0, 4, 3], [0, 3, 5]]


@pytest.mark.parametrize("text", [NEWICK, NEWICK[:-1], "[&R] " + NEWICK, NEXUS])
def test_text_and_files_give_the_covariance_in_the_order_of_the_ids(text, tmp_path):
    path = tmp_path / "tree (1);.txt"
    path.write_text("\n" + text, "utf-8-sig", newline="\r\n")
    for tree in (text, path, str(path)):
        np.testing.assert_array_equal(as_phylogeny(tree, IDS).covariance(), COVARIANCE)


@pytest.mark.parametrize(
    "text",
    [
        "('A_(B)_c':1,d:2)",
        "#NEXUS\nbegin trees;\n UTREE 1 = ('A_(B)_c': 1, d: 2);\nend;",
        "#NEXUS\nbegin trees;\ntranslate\n1 A_(B)_c,\n2 d;\ntree t = (1:1,2:2);\nend;",
        "#NEXUS\nbegin trees;\ntranslate\n1 d,\n2 A_(B)_c\n;\ntree t = (2:1,1:2);\nend;",
    ],
)
def test_what_programs_write_beyond_the_standard_is_read(text):
    assert as_phylogeny(text, ["A (B) c", "d"]).covariance().tolist() == [[1, 0], [0, 2]]


def test_a_dendropy_tree_is_only_read():
    tree = dendropy.Tree.get(data=NEWICK, schema="newick")
    before = tree.as_string("newick")
    np.testing.assert_array_equal(as_phylogeny(tree, IDS).covariance(), COVARIANCE)
    assert tree.as_string("newick") == before


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_pruning_keeps_the_distances_between_tips(seed):
    rng = np.random.default_rng(seed)
    parts = [f"t{i}" for i in range(12)]
    while len(parts) > 1:
        rng.shuffle(parts)
        count = rng.integers(1, 4)
        parts[:count] = ["(" + ",".join(f"{p}:{rng.uniform(0.1, 1)}" for p in parts[:count]) + ")"]
    tree = dendropy.Tree.get(data=parts[0] + ";", schema="newick")
    ids = [f"t{i}" for i in rng.permutation(12)[: rng.integers(2, 13)]]
    C = as_phylogeny(tree, ids).covariance()
    distance = tree.phylogenetic_distance_matrix().patristic_distance
    taxa = [tree.taxon_namespace.get_taxon(name) for name in ids]
    expected = [[distance(a, b) for a in taxa] for b in taxa]
    np.testing.assert_allclose(np.diag(C) + np.diag(C)[:, None] - 2 * C, expected, atol=1e-12)
    assert C.min() == 0


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    limit = sys.getrecursionlimit()
    n = limit + 200
    ladder = "(" * (n - 1) + "0:1" + "".join(f",{i}:1):1" for i in range(1, n)) + ";"
    C = as_phylogeny(ladder, species_ids(None, [0, 1, n - 1], 3)).covariance()
    np.testing.assert_array_equal(C, [[n - 1, n - 2, 0], [n - 2, n - 1, 0], [0, 0, 1]])
    assert sys.getrecursionlimit() == limit


def test_harmless_oddities_are_accepted():
    C = as_phylogeny("(((a:0,A:1):0,b:1):2,c:1,(x,x:-1));", ["A", "a", "b", "c"]).covariance()
    np.testing.assert_array_equal(C, [[3, 2, 2, 0], [2, 2, 2, 0], [2, 2, 3, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("tree", "ids", "message"),
    [
        ("(a:1,b:1,cinereus:1);", "a b cinerus", "no tip for 'cinerus'. Is .* 'cinereus'"),
        ("((a:1,b:1)c:1,d:1);", "a b c", "no tip for 'c'"),
        ("(a:1,b:1,c:1);", "a b a", "'a' twice, for specimens 0 and 2"),
        ("(a:1,b:1,a:1);", "a b", "2 tips for 'a'"),
        ("(a:1,b,c:1);", "a b c", "branch to 'b' has no length"),
        ("((a:1,b:1),c:1);", "a b c", "ancestor of 'a' and 'b' has no length"),
        ("((x:1,(a:1,b:1):1),c:1);", "a b c", "ancestor of 'a' and 'b' has no length"),
        ("(a:1,b:-2,c:1);", "a b c", "'b' has the length -2"),
        ("(a:1,b:nan,c:1);", "a b c", "'b' has the length nan"),
        ("(((a:0,c:1):0,b:0):1,d:1);", "a b c d", "zero length lie between 'a' and 'b'"),
        ("(a:1,b:0,c:1);", "a b c", "between the root and 'b'"),
        ("(a:1,b:1);(a:1,b:2);", "a b", "holds 2 trees"),
        ("#NEXUS\nbegin trees; end;", "a b", "holds no tree"),
        ("((a:1,5,b:2,25):1,c:3);", "a b c", "'1,5', which looks like a decimal comma"),
        ("((a:1,b:1):1,5,c:3);", "a b c", "decimal comma"),
        ("((a:1,b:1", "a b", "not Newick or NEXUS"),
        ("(a:1,b:1);", "a", "at least 2 species"),
        (np.eye(2), "a b", "tree must be a path"),
    ],
)
def test_faults_are_named(tree, ids, message):
    with pytest.raises(ValueError, match=message):
        as_phylogeny(tree, ids.split())


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        as_phylogeny(str(tmp_path / "absent.tre"), IDS)


def test_ids_come_from_the_argument_or_the_landmarks():
    X = Landmarks(np.zeros((2, 3, 2)), np.array(["a", "b"]))
    assert species_ids(X, None, 2) == ["a", "b"]
    assert species_ids(X, [b"c", 4], 2) == ["c", "4"]
    with pytest.raises(ValueError, match="ids is missing for specimen 1"):
        species_ids(X, ["a", np.nan], 2)
    with pytest.raises(ValueError, match="never matched by position"):
        species_ids(X.coords, None, 2)
    with pytest.raises(ValueError, match=r"ids must have shape \(2,\)"):
        species_ids(X, ["a"], 2)
