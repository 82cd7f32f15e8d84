"""Turns users' meshes into the arrays that the core reads. The core checks their values."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Floats, Indices, as_floats
from .._support.errors import SpecimenError
from .._support.extras import import_extra

Mesh = tuple[Floats, Indices]

_SUFFIXES = (".ply", ".obj", ".stl")
_LONGEST_HEADER = 1 << 16  # The bytes that are searched for a count of faces.
# In a PLY header, or in the comment with which MeshLab starts an OBJ file.
_FACE_COUNT = re.compile(rb"^(?:element face|# Faces:) +(\d{1,18})", re.MULTILINE)


def as_meshes(meshes: Any, n: int) -> list[Mesh]:
    """The (vertices, faces) of n specimens, from paths, trimesh objects or such pairs."""
    if meshes is None:
        return []
    if n == 1 and (isinstance(meshes, str | os.PathLike) or hasattr(meshes, "faces")):
        meshes = [meshes]
    if isinstance(meshes, str | bytes | Mapping | set) or not isinstance(meshes, Iterable):
        raise ValueError(
            f"meshes must be a list with one mesh for each specimen, got {type(meshes).__name__}."
        )
    meshes = list(meshes)
    if len(meshes) != n:
        raise ValueError(f"meshes has {len(meshes)} meshes, but X has {n} specimens.")
    return [_as_mesh(mesh, index) for index, mesh in enumerate(meshes)]


def _as_mesh(mesh: Any, index: int) -> Mesh:
    if isinstance(mesh, str | os.PathLike):
        mesh = _read(Path(mesh), index)
    if hasattr(mesh, "vertices") and hasattr(mesh, "faces"):
        mesh = mesh.vertices, mesh.faces
    try:
        vertices, faces = mesh
        vertices, faces = as_floats(vertices, "vertices"), np.asarray(faces)
    except (TypeError, ValueError) as error:
        reason = f"needs a path, a trimesh.Trimesh or (vertices, faces), got {type(mesh).__name__}."
        raise SpecimenError("meshes", index, reason) from error
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or faces.dtype.kind not in "iu":
        raise SpecimenError(
            "meshes",
            index,
            f"needs (v, 3) vertices and (f, 3) integer faces, got {vertices.shape} and "
            f"{faces.shape} of {faces.dtype}.",
        )
    return vertices, np.ascontiguousarray(faces, dtype=np.intp)


def _read(path: Path, index: int) -> Any:
    if path.suffix.lower() not in _SUFFIXES:
        raise SpecimenError("meshes", index, f"has {path}, which is not a PLY, OBJ or STL file.")
    trimesh = import_extra("trimesh", "mesh", "Reading a mesh")
    with path.open("rb") as file:
        head = file.read(_LONGEST_HEADER)
        if not head or head.startswith(b"version https://git-lfs"):
            what = "only a Git LFS pointer; run 'git lfs pull'" if head else "empty"
            raise SpecimenError("meshes", index, f"has {path}, which is {what}.")
        file.seek(0)
        try:
            mesh = trimesh.load_mesh(file, file_type=path.suffix.lower()[1:], skip_materials=True)
        except MemoryError:
            raise
        except Exception as error:  # Its parsers raise whatever a damaged file runs them into.
            reason = f"has {path}, which is cut short, damaged or of another format ({error})."
            raise SpecimenError("meshes", index, reason) from error
    if not len(mesh.faces):
        reason = f"has {path}, which holds no faces: it is a point cloud, or damaged."
        raise SpecimenError("meshes", index, reason)
    _check_whole(path, head, len(mesh.faces), index)
    return mesh


def _check_whole(path: Path, head: bytes, n_faces: int, index: int) -> None:
    """trimesh reads a text file that ends early as a smaller mesh, with holes in it."""
    suffix = path.suffix.lower()
    stated = _FACE_COUNT.search(head) if suffix != ".stl" else None
    if stated and n_faces < int(stated[1]):
        reason = f"has {path}, which is cut short: it has {n_faces} of its {int(stated[1])} faces."
        raise SpecimenError("meshes", index, reason)
    if suffix == ".obj" and not stated:
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if not file.read().isspace():
                message = (
                    f"{path} ends without a line break, so it may be cut short and lack faces."
                )
                warnings.warn(message, stacklevel=2)
