"""The self-contained HTML page of ``classify --report``."""

import base64
import io
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import escape
from typing import Any

import numpy as np

from .. import _core, plot
from .._estimator.labels import Labels
from .._geometry.maps import frechet_mean
from .._geometry.pairwise import distance
from .._statistics.pga import PGA
from .._support.arrays import Floats
from .scores import Table
from .study import Study
from .terminal import printable

_MOST_ROWS = 500

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid #ccc }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;
        font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .15rem .45rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: nowrap }
.figures { display: grid; gap: 1.5rem;
           grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)) }
figure { margin: 0 } img { width: 100% } figcaption { color: #555; font-size: .9rem }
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


def _figure(caption: str, draw: Callable[..., object], spatial: bool) -> str:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 5), layout="constrained")
    draw(ax=figure.add_subplot(projection="3d" if spatial else None))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130, metadata={"Software": None})
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    image = f'<img alt="{escape(printable(caption))}" src="{source}">'
    return f"<figure>{image}{_text('figcaption', caption)}</figure>"


def _pictures(
    shapes: Floats, labels: Labels, predicted: Labels, model: Any
) -> Iterator[tuple[str, Callable[..., object], bool]]:
    """A caption, what draws the picture, and whether it is in 3-D."""
    m, options = shapes.shape[2], {"allow_reflection": model.allow_reflection}
    yield "Held-out predictions.", partial(plot.confusion_matrix, labels, predicted), False
    pga = PGA(**options).fit(shapes)
    if len(pga.components_) > 1:
        explained = pga.explained_variance_ratio_
        draw = partial(plot.morphospace, pga.transform(shapes), labels, explained=explained)
        yield "The two main modes of variation, found without the labels.", draw, False
    if m in (2, 3):
        draw = partial(plot.aligned, shapes, labels=labels, **options)
        yield "All specimens superimposed, and their mean in black.", draw, m == 3
        classes, counts = np.unique(labels, return_counts=True)
        pair = classes[np.argsort(-counts, kind="stable")[:2]]
        x, y = (frechet_mean(shapes[labels == label], **options) for label in pair)
        gap = float(distance(x, y, **options))
        magnify = int(np.clip(0.15 / max(gap, 1e-9), 1, 20))
        caption = f"From the mean of {pair[0]} to the mean of {pair[1]}, magnified {magnify}×"
        yield f"{caption}.", partial(plot.difference, x, y, magnify=magnify, **options), m == 3
        draw = partial(plot.deformation_grid, x, y, magnify=magnify, **options)
        yield f"{caption}, as a deformation.", draw, False
    if hasattr(model, "cv_results_"):
        caption = "Tuning scores of the final model. They are optimistic: quote the table above."
        yield caption, partial(plot.search_surface, model), False


def write_report(
    path: str,
    title: str,
    layout: str,
    tables: Mapping[str, Table],
    study: Study,
    complete: Floats,
    predicted: Labels,
    model: Any,
) -> None:
    """`complete` is the study's shapes without gaps, and `model` was fitted to them."""
    parts = [_HEAD, _text("title", title), _text("h1", title), _text("p", layout)]
    parts += [_text("p", note) for note in study.notes]
    parts.append("<h2>Results</h2>")
    parts += [_text("p", heading) + _table(table) for heading, table in tables.items()]
    figures = (_figure(*picture) for picture in _pictures(complete, study.labels, predicted, model))
    parts += ['<h2>Figures</h2><div class="figures">', *figures, "</div><h2>Checks</h2>"]
    findings: Table = [[f"{finding.kind}: {finding.message}"] for finding in study.checks]
    parts.append(_table([["finding"], *findings]) if findings else "<p>No faults found.</p>")
    wrong = np.flatnonzero(predicted != study.labels)
    mistakes: Table = [[study.ids[i], study.labels[i], predicted[i]] for i in wrong]
    parts.append("<h2>Misclassified when held out</h2>")
    parts.append(_table([["id", "true", "predicted"], *mistakes]) if mistakes else "<p>None.</p>")
    parts.append(_text("p", f"Made with kendall_ext {_core.__version__}.") + "</html>\n")
    _core.write_atomically(path, "\n".join(parts).encode())
