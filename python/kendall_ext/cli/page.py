"""A self-contained HTML page of text, tables and figures, in which users' text stays text."""

import base64
from collections.abc import Callable
from html import escape

from matplotlib.figure import Figure

from .. import _core, plot
from .scores import Table
from .terminal import printable

_AXES_INCHES = 5.4, 4.4  # Keys and titles lie outside, and make a figure a journal page wide.
_SHAPE_INCHES = 7.0, 4.4  # Shapes have no scales beside them.
_MOST_ROWS = 500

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
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;
        font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .15rem .45rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: nowrap }
pre { overflow-x: auto; background: #f5f5f5; padding: .75rem; font-size: .85rem }
figure { margin: 2rem 0 } img { max-width: 100% } figcaption { color: #555; font-size: .9rem }
</style>
"""


def _text(tag: str, content: object) -> str:
    return f"<{tag}>{escape(printable(content))}</{tag}>"


def _table(rows: Table) -> str:
    header, *body = rows
    lines = ["".join(_text("th", cell) for cell in header)]
    lines += ["".join(_text("td", cell) for cell in row) for row in body[:_MOST_ROWS]]
    more = _text("p", f"… and {len(body) - _MOST_ROWS} more.") if len(body) > _MOST_ROWS else ""
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + f"</table>{more}"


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
        self._parts.append(_text("p", words))

    def table(self, rows: Table) -> None:
        """The first row is the header."""
        self._parts.append(_table(rows))

    def items(self, sentences: list[str]) -> None:
        more = [f"… and {len(sentences) - _MOST_ROWS} more."] * (len(sentences) > _MOST_ROWS)
        shown = "".join(_text("li", words) for words in sentences[:_MOST_ROWS] + more)
        self._parts.append(f"<ul>{shown}</ul>")

    def code(self, lines: list[str]) -> None:
        self._parts.append(
            "<pre>" + "\n".join(escape(printable(line)) for line in lines) + "</pre>"
        )

    def figure(self, caption: str, svg: bytes) -> None:
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        image = f'<img alt="{escape(printable(caption))}" src="{source}">'
        self._parts.append(f"<figure>{image}{_text('figcaption', caption)}</figure>")

    def write(self, path: str) -> None:
        _core.write_atomically(path, "\n".join([*self._parts, "</html>\n"]).encode())
