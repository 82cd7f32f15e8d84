"""Keypoints in JSON: COCO's annotations and results, and OpenPose's frames."""

import re
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.spelling import listing, quoted
from ._cells import typed_column
from ._landmarks import Landmarks, text_array
from ._names import own_names
from ._source import Source, choose

_OPENPOSE_SET = re.compile(r"(.+)_keypoints(?:_2d|(_3d))?")


def objects(parent: Any, key: str) -> list[dict[str, Any]]:
    """The list of JSON objects under a key."""
    items = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"it has no list of {key!r}; export it again.")
    return items


def _keypoints(lists: list[Any], ids: list[str], m: int) -> tuple[Floats, Floats]:
    """Coordinates and confidence from lists x, y, (z,) c, …, where c = 0 marks an absent point."""
    for values, name in zip(lists, ids, strict=True):
        if not isinstance(values, list) or not set(map(type, values)) <= {int, float, type(None)}:
            raise ValueError(f"the keypoints of {quoted(name)} must be a flat list of numbers.")
        if len(values) % (m + 1) or len(values) != len(lists[0]):
            raise ValueError(
                f"{quoted(name)} has {len(values)} values, but needs {m + 1} for each of "
                f"{len(lists[0]) // (m + 1)} keypoints."
            )
    try:
        points = np.array(lists, dtype=np.float64).reshape(len(lists), -1, m + 1)
    except OverflowError:
        points = np.array(np.inf)
    if np.isinf(points).any():
        raise ValueError("a keypoint is infinite; write null if it is missing.")
    coords, confidence = points[:, :, :m].copy(), points[:, :, m].copy()
    coords[confidence == 0] = np.nan
    return coords, confidence


def _flat(values: Any) -> Any:
    """Some data sets write COCO's keypoints as [[x, y, v], …]."""
    if isinstance(values, list) and all(isinstance(p, list) and len(p) == 3 for p in values):
        return [value for point in values for value in point]
    return values


def read_openpose(source: Source, document: dict[str, Any]) -> Landmarks:
    """Each person is a specimen. A frame without any gives none."""
    people = objects(document, "people")
    sets = {
        match[1] + (match[2] or ""): name
        for person in people
        for name, values in person.items()
        if values and (match := _OPENPOSE_SET.fullmatch(name))
    }
    if not sets:
        return Landmarks(np.empty((0, 0, 2)), text_array([]))
    name = sets[choose(list(sets), source.options.keypoints, "keypoints", "keypoints")]
    ids = source.default_ids(len(people))
    lists = [person.get(name) for person in people]
    coords, confidence = _keypoints(lists, ids.tolist(), 3 if name.endswith("3d") else 2)
    return Landmarks(coords, ids, confidence=confidence)


def read_coco(source: Source, document: Any) -> Landmarks:
    """Each annotation with keypoints is a specimen. A file of results is a bare list of them."""
    document = {"annotations": document} if isinstance(document, list) else document
    document = {"images": [], "categories": [], **document}
    categories = {str(item.get("id")): item for item in objects(document, "categories")}
    images = {str(item.get("id")): item.get("file_name") for item in objects(document, "images")}
    everything = objects(document, "annotations")
    numbered = zip(source.default_ids(len(everything)).tolist(), everything, strict=True)
    found = [(str(item.get("id", name)), item) for name, item in numbered if item.get("keypoints")]
    if not found:
        raise ValueError("it has no annotation with keypoints, as COCO's format holds them.")

    def category(item: dict[str, Any]) -> dict[str, Any]:
        return categories.get(str(item.get("category_id"))) or {"name": item.get("category_id", "")}

    kinds = {str(category(item).get("name", "")): category(item) for _, item in found}
    layouts = {str(kind.get("keypoints")) for kind in kinds.values()}
    if len(layouts) > 1 or source.options.keypoints is not None:
        name = choose(list(kinds), source.options.keypoints, "keypoints", "categories")
        found = [pair for pair in found if str(category(pair[1]).get("name", "")) == name]
    ids, items = [name for name, _ in found], [item for _, item in found]
    coords, confidence = _keypoints([_flat(item["keypoints"]) for item in items], ids, 2)
    data = Landmarks(coords, text_array(ids), confidence=confidence)
    columns = {
        "image": [images.get(str(item.get("image_id"))) for item in items],
        "image_id": [item.get("image_id") for item in items],
        "category": [category(item).get("name") for item in items],
        "score": [item.get("score") for item in items],
    }
    for name, values in columns.items():
        if any(cells := ["" if value is None else str(value) for value in values]):
            data.table[name] = typed_column(cells, ".")
    _describe_keypoints(source, data, category(items[0]))

    unlabelled = (confidence == 0).all(axis=1)  # Crowds, and figures too small to label.
    if unlabelled.any():
        source.warnings.append(
            f"the annotations {listing(data.ids[unlabelled])} have no keypoints, and are left out."
        )
    return data.drop(specimens=unlabelled)


def _describe_keypoints(source: Source, data: Landmarks, category: dict[str, Any]) -> None:
    k = data.shape[1]
    names, skeleton = category.get("keypoints"), category.get("skeleton")
    if isinstance(names, list) and names:
        if len(names) == k:
            data.landmark_names = own_names([str(name) for name in names])
        else:
            source.warnings.append(
                f"its {len(names)} names do not fit {k} keypoints; none is used."
            )
    # COCO counts from 1. A skeleton that does not is left out.
    if isinstance(skeleton, list) and all(
        isinstance(pair, list) and len(pair) == 2 and all(i in range(1, k + 1) for i in pair)
        for pair in skeleton
    ):
        data.wireframe = tuple((int(a) - 1, int(b) - 1) for a, b in skeleton)
