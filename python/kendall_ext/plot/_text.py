"""Users' text in a picture, and files in which it stays text."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from matplotlib import font_manager, rc_context, rcParams

from .. import _core

_LONGEST_LABEL = 40
_LETTER_WIDTH = 0.62  # In ems: a little over the mean of a sans-serif font.
_SMALLEST_FONT = 6.0  # Points, as journals allow.
_PRINT_DPI = 300  # What journals ask of images.
_VECTOR_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "kendall_ext", "pdf.fonttype": 42}
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def text(value: Any) -> str:
    """A label on one line, of a length that leaves room for the picture."""
    words = "".join(c if c.isprintable() else " " for c in str(value))
    return words if len(words) <= _LONGEST_LABEL else words[: _LONGEST_LABEL - 1] + "…"


def width_in_ems(words: str) -> float:
    """An estimate that needs no font, since the reader's may differ."""
    return sum(1 if east_asian_width(letter) in "WF" else _LETTER_WIDTH for letter in words)


def fitted(captions: Sequence[str], room: float) -> tuple[list[str], float]:
    """Captions in lines no wider than `room` points, and a font size at which few words break."""
    usual = font_manager.FontProperties().get_size_in_points()
    if max(map(width_in_ems, captions)) * usual <= room:
        return list(captions), usual
    pieces = [re.findall(r"[^ _:]*[ _:]|[^ _:]+", caption) for caption in captions]
    widest = max(width_in_ems(piece) for own in pieces for piece in own)
    size = min(usual, max(_SMALLEST_FONT, room / widest))
    results = []
    for own in pieces:
        lines = [""]
        for piece in own:
            for part in [piece] if width_in_ems(piece) <= room / size + 1e-9 else piece:
                if lines[-1] and width_in_ems(lines[-1] + part) > room / size + 1e-9:
                    lines.append("")
                lines[-1] += part
        results.append("\n".join(map(str.rstrip, lines)))
    return results, size


def _has(path: str, letter: str) -> bool:
    return font_manager.get_font(path).get_char_index(ord(letter)) != 0


@cache
def _fonts_by_preference() -> list[font_manager.FontEntry]:
    """The installed fonts, plain sans-serif ones first. "Last Resort" has a box for any letter."""
    manager = font_manager.fontManager
    # matplotlib lists the fonts once and for all, so it misses one installed to cure such boxes.
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # Damaged, or only bitmaps.
            manager.addfont(path)
    fonts = [font for font in manager.ttflist if "Last Resort" not in font.name]
    return sorted(fonts, key=lambda f: ("Sans" not in f.name, f.weight != 400, f.name))


@cache
def _family_with(letter: str) -> str | None:
    """A font for a letter that the default one lacks, as it does those of Chinese."""
    if _has(font_manager.findfont(font_manager.FontProperties()), letter):
        return None
    fonts = (font for font in _fonts_by_preference() if os.path.exists(font.fname))
    return next((font.name for font in fonts if _has(font.fname, letter)), None)


def literal(*labels: str) -> dict[str, Any]:
    """The style that draws these labels as they are: not as TeX, and in fonts that have them."""
    rare = {letter for label in labels if not label.isascii() for letter in label}
    fallbacks = sorted({family for letter in rare if (family := _family_with(letter))})
    return {"parse_math": False, "usetex": False, "family": [*rcParams["font.family"], *fallbacks]}


def render(picture: Any, format: str = "svg") -> bytes:
    """The bytes that `save` would write, for a format such as "svg", "pdf" or "png"."""
    figure, file = picture.figure.figure, io.BytesIO()
    with rc_context(_VECTOR_STYLE), warnings.catch_warnings():
        if format == "svg":  # The reader's own fonts draw the letters.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        options = {"metadata": _NO_DATE[format]} if format in _NO_DATE else {}
        figure.savefig(file, format=format, dpi=_PRINT_DPI, bbox_inches="tight", **options)
    return file.getvalue()


def save(picture: Any, path: str | os.PathLike[str]) -> None:
    """Write axes or a figure for print, in the format that the path's suffix names.

    Text stays text in SVG and PDF, and images have 300 dpi. A failure leaves any old file.
    """
    suffix = Path(path).suffix.lower()[1:]
    if not suffix:
        raise ValueError(f"path must end in a format such as .svg, .pdf or .png, got {path!r}.")
    _core.write_atomically(os.fspath(path), render(picture, suffix))
