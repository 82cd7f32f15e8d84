"""Tells a file's format by its content, and names the known formats that are not read."""

import json
import re
from collections.abc import Callable

import numpy as np
from charset_normalizer import from_bytes

from ._binary import sheet_text
from ._keypoints import read_coco, read_openpose
from ._landmarks import Landmarks
from ._morphologika import read_morphologika
from ._nts import HEADER, read_nts
from ._point_lists import read_picked_points, read_pts
from ._slicer import read_fcsv, read_markups
from ._source import Source
from ._stereomorph import read_stereomorph
from ._tables import read_table
from ._tps import read_tps

Reader = Callable[[Source], Landmarks]

NPY_MAGIC = b"\x93NUMPY"
_ZIP_MAGIC, _OLE_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_BY_SUFFIX = {".tps": read_tps, ".nts": read_nts, ".dta": read_nts, ".fcsv": read_fcsv}
_BY_CONTENT = {
    "tps": read_tps,
    "morphologika": read_morphologika,
    "fcsv": read_fcsv,
    "stereomorph": read_stereomorph,
    "meshlab": read_picked_points,
    "pts": read_pts,
}
_SIGNATURE = re.compile(
    r"(?:[^\r\n]*+[\r\n]++){0,50}?[ \t\"]*+(?:(?P<tps>lm3?[ \t]*=[ \t]*\d)"
    r"|(?P<morphologika>\[ *(?:individuals|landmarks|dimensions|names|rawpoints) *\])"
    r"|(?P<fcsv>#[ \t]*(?:markups fiducial|fiducial list|coordinatesystem *=))"
    r"|(?P<stereomorph><shapes[ >])|(?P<meshlab><(?:!doctype )?pickedpoints\b)"
    r"|(?P<pts>n_points *:|version[ \t,;]+1[.,]0[\",;\s]+\d+[\",; \t]*[\r\n])"
    r"|(?P<checkpoint>stratovan checkpoint)|(?P<amira># *(?:amira|avizo|hyper)mesh|# *avizo)"
    r"|(?P<mni>mni tag point file)|(?P<trc>pathfiletype\s)|(?P<bvh>hierarchy\s+root)"
    r"|(?P<mesh>ply\s+format |# vtk datafile|solid [^\r\n]*+\s+facet )"
    r"|(?P<dlib><dataset>)|(?P<cvat><annotations>))",
    re.IGNORECASE,
)
_NTS_COMMENTS = re.compile(r"\s*+(?:[\"'][^\r\n]*+\s*+)*+")
_JSON = re.compile(r"\s*+(?:\{\s*+[\"}]|\[\s*+[\[{])")

_EXPORT = "export the landmarks as CSV"
_MESH = ("a mesh", "place landmarks on it first, as with 3D Slicer or MeshLab")
_IMAGE = ("an image", "place landmarks on it first, as with tpsDig or ImageJ")
_HDF5 = ("an HDF5 file, as of DeepLabCut or SLEAP", _EXPORT)
_R_DATA = ("R's own format", "write it with geomorph's writeland.tps, or with write.csv")
_PICKLE = ("a Python pickle", "save the array with numpy.save")
# Each format's name and the way out: by its group in _SIGNATURE, a key of its JSON, or its ending.
_REFUSED = {
    "checkpoint": ("a Stratovan Checkpoint project", "export it as NTS, Morphologika or CSV"),
    "amira": ("an Amira or Avizo file", _EXPORT),
    "mni": ("an MNI tag point file", _EXPORT),
    "trc": ("a TRC motion capture file", _EXPORT),
    "bvh": ("a BVH motion capture file", "export the joints' positions as CSV"),
    "mesh": _MESH,
    "dlib": ("dlib's XML", _EXPORT),
    "cvat": ("CVAT's XML", "export it as COCO keypoints"),
    "imagePath": ("LabelMe's JSON", "convert it to COCO keypoints"),
    ".ljson": ("Menpo's LJSON", "export it as .pts"),
    ".c3d": ("a C3D motion capture file", _EXPORT),
    ".mat": ("a MATLAB file", _EXPORT),
    ".morphoj": ("a MorphoJ project", "use MorphoJ's Export Dataset"),
    ".roi": ("an ImageJ selection", "use Measure, and save the results"),
    ".npz": ("an archive of NumPy arrays", "save one of them with numpy.save"),
    ".zip": ("a ZIP archive", "unpack it"),
    ".gz": ("compressed with gzip", "unpack it"),
    ".parquet": ("a Parquet file", _EXPORT),
    ".sav": ("an SPSS file", _EXPORT),
    ".numbers": ("a Numbers document", "export it as .xlsx"),
    ".docx": ("a Word document", "save the table as CSV"),
    ".pdf": ("a PDF document", "save the table as CSV"),
    **dict.fromkeys((".h5", ".hdf5", ".slp", ".nwb"), _HDF5),
    **dict.fromkeys((".rds", ".rda", ".rdata"), _R_DATA),
    **dict.fromkeys((".pkl", ".pickle"), _PICKLE),
    **dict.fromkeys((".ply", ".obj", ".stl", ".off", ".vtk", ".vtp"), _MESH),
    **dict.fromkeys((".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"), _IMAGE),
}


def _refuse_if_known(kind: str) -> None:
    if kind in _REFUSED:
        raise ValueError("it is {}, which is not read; {}.".format(*_REFUSED[kind]))


def decode(content: bytes, suffix: str, sheet: str | None, keyword: str) -> tuple[str, bool]:
    """The text of a file or of a workbook's sheet, and whether it is the latter."""
    if content.startswith((_ZIP_MAGIC, _OLE_MAGIC)):
        _refuse_if_known(suffix)
        return sheet_text(content, sheet, keyword), True
    # Columns of numbers look like no language, so the library is told to judge by validity.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        _refuse_if_known(suffix)
        if suffix == ".dta":
            raise ValueError(f"it seems to be Stata's format, which is not read; {_EXPORT}.")
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8.")
    return text, False


def reader_for(source: Source) -> Reader:
    text = source.text
    if _JSON.match(text) or source.suffix == ".json":
        return _read_json
    # A table's ids may look like a signature, so there only the very start counts.
    is_table = source.suffix in (".csv", ".tsv")
    if signature := _SIGNATURE.match(text, 0, 24 if is_table else 16384):
        _refuse_if_known(str(signature.lastgroup))
        return _BY_CONTENT[str(signature.lastgroup)]
    comments = _NTS_COMMENTS.match(text, 0, 65536)
    if not is_table and comments and HEADER.match(text, comments.end()):
        return read_nts
    _refuse_if_known(source.suffix)
    return _BY_SUFFIX.get(source.suffix, read_table)


def _read_json(source: Source) -> Landmarks:
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: damaged JSON ({error.msg}).") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to hold landmarks.") from None
    document = document if isinstance(document, list | dict) else {}
    if isinstance(document, list) or "annotations" in document:
        return read_coco(source, document)
    if "markups" in document:
        return read_markups(source, document)
    if "people" in document:
        return read_openpose(source, document)
    _refuse_if_known("imagePath" if "imagePath" in document else source.suffix)
    raise ValueError(f"it is JSON, but not of 3D Slicer, COCO or OpenPose; {_EXPORT}.")
