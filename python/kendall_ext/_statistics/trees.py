"""Phylogenies: read through DendroPy, matched to specimens by id, and pruned to them."""

import os
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Indices
from .._support.extras import import_extra

# As a share of the tree's height. Across a shorter path the covariance is singular to rounding.
_NEGLIGIBLE_LENGTH = 1e-12
_MOST_LISTED = 5
_ALIKE = 0.75  # Of two names' letters. Unrelated binomials often share 0.6.
_RECURSION_LIMIT_LOCK = Lock()
# NEXUS as programs write it and R reads it: PAML's UTREE, and unquoted names like Aus_(Bus)_cus.
_UNROOTED_TREE = re.compile(r"^(\s*)utree\b", re.IGNORECASE | re.MULTILINE)
# One statement cut from a NEXUS file, which R reads as Newick.
_TREE_STATEMENT = re.compile(r"^[ \t]*u?tree\s[^=(]*=", re.IGNORECASE | re.MULTILINE)
_TRANSLATED_NAME = re.compile(
    r"^([ \t]*\d+[ \t]+)([^\s'\[,;]*\([^\s'\[,;]*)(?=[ \t]*(?:[,;]|\r?$))", re.MULTILINE
)


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """A rooted tree with one tip for each specimen, in which every other node branches.

    The nodes are in preorder: node 0 is the root, and each is followed by its descendants.
    """

    parents: Indices  # For each node; −1 for the root.
    lengths: Floats  # Of the branch above each node; 0 for the root.
    labels: list[str]  # As in the tree; "" for a node without one.
    tips: Indices  # The node of each specimen.

    def clades(self) -> tuple[Indices, Indices, Indices]:
        """(order, start, stop): the specimens below node v are ``order[start[v]:stop[v]]``."""
        order = np.argsort(self.tips)
        start = np.searchsorted(self.tips[order], np.arange(len(self.parents)))
        stop, parents = (start + 1).tolist(), self.parents.tolist()
        for node in range(len(parents) - 1, 0, -1):
            stop[parents[node]] = max(stop[parents[node]], stop[node])
        return order, start, np.array(stop, dtype=np.intp)

    def depths(self) -> Floats:
        """Each node's distance from the root."""
        depths, parents = self.lengths.tolist(), self.parents.tolist()
        for node in range(1, len(parents)):
            depths[node] += depths[parents[node]]
        return np.array(depths)

    def covariance(self) -> Floats:
        """The covariance under Brownian motion, (n, n): the path that two specimens share."""
        order, start, stop = self.clades()
        depths = self.depths()
        shared = np.diag(depths[self.tips[order]])
        for node, parent in enumerate(self.parents[1:].tolist(), 1):
            own, later = slice(start[node], stop[node]), slice(stop[node], stop[parent])
            shared[own, later] = shared[later, own] = depths[parent]
        position = start[self.tips]
        return shared[np.ix_(position, position)]


def species_ids(X: Any, ids: ArrayLike | None, n: int) -> list[str]:
    """The names of the n specimens in X: `ids`, or else those that X carries."""
    if ids is None:
        ids = getattr(X, "ids", None)
    if ids is None:
        raise ValueError("ids must name each specimen's tip: a tree is never matched by position.")
    names = np.asarray(ids, dtype=object)
    if names.shape != (n,):
        raise ValueError(f"ids must have shape ({n},), one per specimen, got {names.shape}.")
    for specimen, name in enumerate(names):
        if name is None or str(name) in ("", "nan", "<NA>"):
            raise ValueError(f"ids is missing for specimen {specimen}.")
    return [name.decode() if isinstance(name, bytes) else str(name) for name in names]


def as_phylogeny(tree: Any, ids: list[str]) -> Phylogeny:
    """The part of a tree that joins these species, rooted at their last common ancestor.

    `tree` is a path, Newick or NEXUS text, or a DendroPy tree, which is only read.
    """
    parents, lengths, labels = _flatten(_dendropy_tree(tree))
    inner = set(parents)
    _check_decimal_points(parents, lengths, labels, inner)
    tips = _match({node: name for node, name in enumerate(labels) if node not in inner}, ids)
    if len(tips) < 2:
        raise ValueError(f"A tree needs at least 2 species, but X has {len(tips)}.")
    phylogeny = _pruned(parents, lengths, labels, tips)
    _check_separated(phylogeny)
    return phylogeny


def _dendropy_tree(tree: Any) -> Any:
    dendropy = import_extra("dendropy", "trees", "Reading a tree")
    if isinstance(tree, dendropy.Tree):
        return tree
    if not isinstance(tree, str | os.PathLike):
        raise ValueError(
            "tree must be a path, Newick or NEXUS text, or a DendroPy Tree, "
            f"not a {type(tree).__name__}."
        )
    text = tree.lstrip("\ufeff \t\r\n") if isinstance(tree, str) else ""
    is_text = (text.startswith(("(", "[", "#")) or ";" in text) and not os.path.isfile(tree)
    source = "tree" if is_text else os.fspath(tree)
    try:
        trees = _parse(dendropy, text if is_text else Path(tree).read_text("utf-8-sig").lstrip())
    except (OSError, MemoryError):
        raise
    except Exception as error:  # On damaged text DendroPy raises more than its own errors.
        raise ValueError(f"{source} is not Newick or NEXUS text in UTF-8: {error}") from error
    if not trees:
        raise ValueError(f"{source} holds no tree.")
    if len(trees) > 1:
        raise ValueError(
            f"{source} holds {len(trees)} trees, not one. Save one of them or their consensus, "
            "or in Python pass an item of dendropy.TreeList.get(...)."
        )
    return trees[0]


def _parse(dendropy: Any, text: str) -> Any:
    if not text:
        raise ValueError("it is empty.")
    options: dict[str, Any] = {"schema": "nexus"}
    if text[:6].upper() == "#NEXUS":
        text = _TRANSLATED_NAME.sub(r"\1'\2'", _UNROOTED_TREE.sub(r"\1tree", text))
    else:
        options = {"schema": "newick", "suppress_leaf_node_taxa": True}
        text = _TREE_STATEMENT.sub("", text)
        text += ";" if text.rstrip().endswith(")") else ""
    # DendroPy's parser calls itself once for each level of the tree, in pure Python.
    with _RECURSION_LIMIT_LOCK:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + text.count("("))
        try:
            return dendropy.TreeList.get(
                data=text,
                preserve_underscores=True,
                extract_comment_metadata=False,
                terminating_semicolon_required=False,
                **options,
            )
        finally:
            sys.setrecursionlimit(limit)


def _flatten(tree: Any) -> tuple[list[int], list[Any], list[str]]:
    """The parent, branch length and label of each node, in preorder."""
    nodes = list(tree.preorder_node_iter())
    numbers = {id(node): number for number, node in enumerate(nodes)}
    labels = [node.label if node.taxon is None else node.taxon.label for node in nodes]
    return (
        [numbers.get(id(node.parent_node), -1) for node in nodes],
        [node.edge.length for node in nodes],
        ["" if label is None else str(label) for label in labels],
    )


def _check_decimal_points(
    parents: list[int], lengths: list[Any], labels: list[str], inner: set[int]
) -> None:
    """In ``a:1,5`` a parser sees the length 1 and a spare tip, which pruning would then hide."""
    before: dict[int, Any] = {}  # The length of each node's latest child.
    for node, (parent, length, label) in enumerate(zip(parents, lengths, labels, strict=True)):
        whole = before.get(parent)
        bare = length is None and node not in inner
        if bare and whole is not None and re.fullmatch(r"\d+([eE][-+]?\d+)?", label):
            raise ValueError(
                f"The tree has '{whole:g},{label}', which looks like a decimal comma. "
                "Write lengths with a decimal point, and give every tip one."
            )
        before[parent] = length


def _folded(name: str) -> str:
    """Newick writes a space as an underscore, NEXUS ignores case, and R keeps a name's quotes."""
    return " ".join(name.replace("_", " ").strip("'\" ").split()).casefold()


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(repr, names[:_MOST_LISTED])) + more


def _absent(tips: list[str], ids: list[str]) -> tuple[list[str], str]:
    """The ids without a tip, and a message about them."""
    spelling = {_folded(name): name for name in reversed(tips) if name}
    if not (absent := [name for name in ids if _folded(name) not in spelling]):
        return [], ""
    close = get_close_matches(_folded(absent[0]), set(spelling) - set(map(_folded, ids)), 1, _ALIKE)
    hint = f"Is {absent[0]!r} its {spelling[close[0]]!r}?" if close else ""
    hint = hint or f"Its tips are {_listed(tips)}."
    return absent, f"The tree has no tip for {_listed(absent)}. {hint}"


def without_tip(tree: Any, ids: list[str]) -> tuple[list[str], str]:
    """The ids for which `as_phylogeny` would refuse a tree, and its message."""
    parents, _, labels = _flatten(_dendropy_tree(tree))
    inner = set(parents)
    return _absent([name for node, name in enumerate(labels) if node not in inner], ids)


def _match(tips: dict[int, str], ids: list[str]) -> list[int]:
    """The node of each id. The same spelling comes before one that is the same once folded."""
    alike: dict[str, list[int]] = defaultdict(list)
    for node, name in tips.items():
        if name:
            alike[_folded(name)].append(node)
    keys = [_folded(name) for name in ids]
    if fault := _absent(list(tips.values()), ids)[1]:
        raise ValueError(fault)
    specimens: dict[int, int] = {}
    for specimen, (name, key) in enumerate(zip(ids, keys, strict=True)):
        nodes = [node for node in alike[key] if tips[node] == name] or alike[key]
        if len(nodes) > 1:
            raise ValueError(f"The tree has {len(nodes)} tips for {name!r}.")
        if (first := specimens.setdefault(nodes[0], specimen)) != specimen:
            raise ValueError(
                f"ids has {name!r} twice, for specimens {first} and {specimen}. A tip takes one "
                "shape: pass each species' mean, which average_replicates gives."
            )
    return list(specimens)


def _pruned(
    parents: list[int], lengths: list[Any], labels: list[str], tips: list[int]
) -> Phylogeny:
    """Drop the other tips and join the branches that no longer fork. Only kept lengths count."""
    below: list[list[int]] = [[] for _ in parents]  # One kept tip for each child that has any.
    for tip in tips:
        below[tip].append(tip)
    for node in range(len(parents) - 1, 0, -1):
        below[parents[node]] += below[node][-1:]

    def branch(node: int) -> str:
        end = node
        while len(below[end]) == 1 and below[end][0] != end:  # Down to the next fork or the tip.
            end += 1
            while not below[end]:
                end += 1
        first, last = labels[below[end][0]], labels[below[end][-1]]
        return repr(first) if first == last else f"the ancestor of {last!r} and {first!r}"

    root = next(node for node, kept in enumerate(below) if len(kept) > 1)
    new_parents, new_lengths, numbers = [-1], [0.0], {root: 0}
    above = {root: (0, 0.0)}  # The nearest kept node at or above a node, and the path to it.
    for node in range(root + 1, len(parents)):
        if not below[node]:
            continue
        length = lengths[node]
        if length is None or not 0 <= length < np.inf:
            fault = "no length" if length is None else f"the length {length}"
            raise ValueError(f"In the tree, the branch to {branch(node)} has {fault}.")
        parent, path = above[parents[node]]
        above[node] = (parent, path + length)
        if len(below[node]) > 1 or below[node][0] == node:
            numbers[node] = len(new_parents)
            above[node] = (numbers[node], 0.0)
            new_parents.append(parent)
            new_lengths.append(path + length)
    return Phylogeny(
        np.array(new_parents, dtype=np.intp),
        np.array(new_lengths, dtype=np.float64),
        [labels[node] for node in numbers],
        np.array([numbers[tip] for tip in tips], dtype=np.intp),
    )


def _check_separated(tree: Phylogeny) -> None:
    """The covariance is singular just if a path of no length joins two tips, or a tip and the root.

    Other branches of zero length, such as those that resolve a polytomy, are harmless.
    """
    short = np.flatnonzero(tree.lengths <= _NEGLIGIBLE_LENGTH * tree.depths().max())
    tips = set(tree.tips.tolist())
    top: dict[int, int] = {}  # The highest node at no distance from a node.
    occupant = {0: "the root"}
    for node in short[1:].tolist():
        parent = int(tree.parents[node])
        top[node] = top.get(parent, parent)
        if node in tips:
            if top[node] in occupant:
                raise ValueError(
                    f"In the tree, only branches of zero length lie between {occupant[top[node]]} "
                    f"and {tree.labels[node]!r}, which makes the covariance singular."
                )
            occupant[top[node]] = repr(tree.labels[node])
