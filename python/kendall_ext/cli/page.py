"""A self-contained HTML page of text, tables and figures, in which users' text stays text."""

import base64
import re
from collections.abc import Callable
from html import escape

from matplotlib.figure import Figure

from .. import _core, plot
from .scores import Table
from .terminal import printable

_AXES_INCHES = 5.4, 4.4  # Keys and titles lie outside, and make a figure a journal page wide.
_SHAPE_INCHES = 7.0, 4.4  # Shapes have no scales beside them.
_MOST_ROWS = 500
_MOST_UNFOLDED = 25  # Rows or items. More would bury what follows them.
_MOST_COLUMNS = 16  # That fit on the page.
_FLAG = re.compile(r"(?<=[ (>])--[a-z][a-z-]{1,20}")  # It must not break at its hyphens.
_FIGURES = re.compile(r"([-+–\d.e%() ]|to)*")

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid #ccc }
h1 { font-size: 1.7rem; line-height: 1.25 }
summary { cursor: pointer; color: #005a8c }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;
        font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .15rem .45rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
code { white-space: nowrap } th { vertical-align: bottom }
th:first-child, td:first-child { padding-left: 0 }
.words { text-align: left }
tr:has(> :nth-child(9)) .words { white-space: nowrap }
pre { white-space: pre-wrap; background: #f5f5f5; padding: .75rem; font-size: .85rem }
figure { margin: 2rem 0; break-inside: avoid } img { max-width: 100% }
figcaption { color: #555; font-size: .9rem }
@media (max-width: 36rem) {
  body { margin-top: 1rem; padding: 0 .6rem } h1 { font-size: 1.35rem } h2 { font-size: 1.2rem }
  table { font-size: .8rem } th, td { padding: .15rem .2rem } th { font-size: .7rem }
  img { max-width: calc(100% + 1.2rem); margin: 0 -.6rem }
}
</style>
"""


def _text(tag: str, content: object) -> str:
    return f"<{tag}>{escape(printable(content))}</{tag}>"


def _cell(tag: str, content: object, is_words: bool) -> str:
    """Names may break at their joints, so that the numbers beside them stay on a phone's screen."""
    if not is_words:
        return _text(tag, content)
    words = re.sub(r"[_:]", r"\g<0><wbr>", escape(printable(content)))
    return f'<{tag} class="words">{words}</{tag}>'


def _folded(html: str, count: int, what: str, is_wide: bool = False) -> str:
    if count <= _MOST_UNFOLDED and not is_wide:
        return html
    return f"<details><summary>Show {count} {what}</summary>{html}</details>"


def _table(rows: Table) -> str:
    header, *body = rows
    shown = body[:_MOST_ROWS]
    are_words = [
        index == 0 or not all(_FIGURES.fullmatch(str(cell)) for cell in cells[1:])
        for index, cells in enumerate(zip(header, *shown, strict=False))
    ]
    lines = [
        "".join(_cell(tag, *cell) for cell in zip(row, are_words, strict=False))
        for tag, part in (("th", [header]), ("td", shown))
        for row in part
    ]
    more = _text("p", f"… and {len(body) - _MOST_ROWS} more.") if len(body) > _MOST_ROWS else ""
    table = "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + f"</table>{more}"
    return _folded(table, len(body), "rows", is_wide=len(header) > _MOST_COLUMNS)


def drawn(draw: Callable[..., object], *, shapes: bool = False) -> bytes:
    """The SVG of ``draw(ax=...)``, which is a picture of scores or else of `shapes`."""
    figure = Figure(figsize=_SHAPE_INCHES if shapes else _AXES_INCHES)
    draw(ax=figure.add_axes((0, 0, 1, 1)))
    return plot.render(figure)


class Page:
    """Collects the parts of a page in order."""

    def __init__(self, title: str) -> None:
        self._parts = [_HEAD, _text("title", title), _text("h1", title)]

    def heading(self, words: str) -> None:
        self._parts.append(_text("h2", words))

    def paragraph(self, words: str) -> None:
        self._parts.append(_FLAG.sub(r"<code>\g<0></code>", _text("p", words)))

    def table(self, rows: Table) -> None:
        """The first row is the header."""
        self._parts.append(_table(rows))

    def items(self, sentences: list[str]) -> None:
        more = [f"… and {len(sentences) - _MOST_ROWS} more."] * (len(sentences) > _MOST_ROWS)
        shown = "".join(_text("li", words) for words in sentences[:_MOST_ROWS] + more)
        self._parts.append(_folded(f"<ul>{shown}</ul>", len(sentences), "items"))

    def code(self, lines: list[str]) -> None:
        text = "\n".join(escape(printable(line)) for line in lines)
        self._parts.append(f"<details><summary>Show the code</summary><pre>{text}</pre></details>")

    def figure(self, caption: str, svg: bytes) -> None:
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        image = f'<img alt="{escape(printable(caption))}" src="{source}">'
        self._parts.append(f"<figure>{image}{_text('figcaption', caption)}</figure>")

    def write(self, path: str) -> None:
        _core.write_atomically(path, "\n".join([*self._parts, "</html>\n"]).encode())
