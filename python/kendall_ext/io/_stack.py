"""Joins the specimens of several files, and applies what depends on all of them."""

import numpy as np

from .._support.header import numbering
from .._support.spelling import listing, option
from ._landmarks import Column, Landmarks, text_array
from ._names import compare_names
from ._point_lists import has_curve_points
from ._stereomorph import PIXELS


def match_by_name(parts: list[Landmarks], warnings: list[str]) -> None:
    """Give all parts the landmarks that any has. StereoMorph saves only those that are placed."""
    lists = [part.landmark_names or () for part in parts]
    if any(len(own) != part.shape[1] for own, part in zip(lists, parts, strict=True)):
        return
    names = tuple(dict.fromkeys(name for own in [max(lists, key=len), *lists] for name in own))
    places = {name: place for place, name in enumerate(names)}
    if lacking := [part.ids[0] for part in parts if part.shape[1] < len(names)]:
        warnings.append(f"Landmarks that other files name are missing in {listing(lacking)}.")
    for own, part in zip(lists, parts, strict=True):
        coords = np.full((len(part), len(names), part.shape[2]), np.nan)
        coords[:, [places[name] for name in own]] = part.coords
        part.coords, part.landmark_names = coords, names or None


def stack(parts: list[Landmarks], paths: list[str], warnings: list[str]) -> Landmarks:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part, path in zip(parts, paths, strict=True):
        if part.shape[1:] != first.shape[1:]:
            advice = "read them apart"
            alike = part.curves and first.curves and part.curves[0][0] == first.curves[0][0]
            if alike or (has_curve_points(part) and has_curve_points(first)):
                advice = f"resample their curves, as with {option('curve_points', 20)}"
            raise ValueError(
                "{}: it has {} landmarks in {}-D, but {} has {} in {}-D; {}.".format(
                    path, *part.shape[1:], paths[0], *first.shape[1:], advice
                )
            )
    data = Landmarks(
        np.concatenate([part.coords for part in parts]),
        np.concatenate([part.ids for part in parts]),
        {
            name: _stack_column(parts, name)
            for name in dict.fromkeys(name for part in parts for name in part.table)
        },
        _common_names(parts, paths, warnings),
    )

    units = {part.units: path for part, path in zip(parts, paths, strict=True) if part.units}
    if len(units) > 1:
        (one, path), (other, other_path) = list(units.items())[:2]
        raise ValueError(f"{other_path}: it is in {other}, but {path} is in {one}; convert one.")
    data.units = next(iter(units), None)
    if data.units == PIXELS and not all(part.units for part in parts):
        raise ValueError(f"{units[PIXELS]}: it is in pixels, unlike other files; scale it.")
    data.wireframe = next((part.wireframe for part in parts if part.wireframe), ())
    if any(part.confidence is not None for part in parts):
        data.confidence = np.concatenate(
            [np.full(p.shape[:2], np.nan) if p.confidence is None else p.confidence for p in parts]
        )
    curves = {part.curves: path for part, path in zip(parts, paths, strict=True) if part.curves}
    if len(curves) > 1:
        path, other_path = list(curves.values())[:2]
        raise ValueError(
            f"{other_path}: its curves differ from those of {path}; resample them, as with "
            f"{option('curve_points', 20)}."
        )
    data.curves = next(iter(curves), ())

    if any(part.scale is not None for part in parts):
        data.scale = np.concatenate(
            [np.full(len(part), np.nan) if part.scale is None else part.scale for part in parts]
        )
    start = 0
    for part in parts:
        data.outlines |= {start + index: outlines for index, outlines in part.outlines.items()}
        start += len(part)
    return data


def _stack_column(parts: list[Landmarks], name: str) -> Column:
    columns = [part.table.get(name, np.full(len(part), np.nan)) for part in parts]
    if all(column.dtype.kind in "if" for column in columns):
        return np.concatenate(columns)
    values = [value for column in columns for value in column.tolist()]
    return text_array([str(value) if value == value else "" for value in values])


def _common_names(
    parts: list[Landmarks], paths: list[str], warnings: list[str]
) -> tuple[str, ...] | None:
    named: dict[tuple[str, ...], str] = {}
    for part, path in zip(parts, paths, strict=True):
        if part.landmark_names is not None:
            named.setdefault(part.landmark_names, path)
    if not named:
        return None
    # Real names, if any file has them, say more than Slicer's automatic numbers.
    references = {numbering(names) is not None: names for names in reversed(named)}
    reference = references.get(False) or references[True]
    different = []
    for names, path in named.items():
        peer = references[numbering(names) is not None]
        if conflict := compare_names(names, peer):
            raise ValueError(
                f"{path}: {conflict} as in {named[peer]}; put the landmarks in the same order."
            )
        if _spelling(names) != _spelling(reference):
            different.append(path)
    if different:
        warnings.append(
            f"The landmark names of {listing(different)} differ from those of {named[reference]}; "
            "landmarks are matched by position."
        )
    return reference


def _spelling(names: tuple[str, ...]) -> list[int] | list[str]:
    return numbering(names) or [name.casefold() for name in names]


def apply_scale(data: Landmarks, where: str, warnings: list[str]) -> None:
    """Scale every specimen or none: scaling some would mix pixels with lengths."""
    if data.scale is None:
        return
    lacking = np.isnan(data.scale)
    if not lacking.all():  # A specimen without any point has nothing to scale.
        lacking &= ~np.isnan(data.coords).all(axis=(1, 2))
        lacking[list(data.outlines)] = np.isnan(data.scale[list(data.outlines)])
    if lacking.any():
        warnings.append(
            f"{where}: no SCALE is applied, since {lacking.sum()} of {len(data)} specimens have "
            f"none ({listing(data.ids[lacking])}); shapes are right, but sizes are not comparable."
        )
        return
    try:
        with np.errstate(over="raise"):
            data.coords *= data.scale[:, None, None]
            for index, outlines in data.outlines.items():
                for outline in outlines:
                    outline *= data.scale[index]
    except FloatingPointError:
        raise ValueError(f"{where}: a SCALE makes coordinates overflow; correct it.") from None
