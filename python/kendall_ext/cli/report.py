"""The page of ``classify --report``."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from .. import _core, plot
from .._estimator.labels import Labels
from .._geometry.maps import frechet_mean
from .._geometry.pairwise import distance
from .._selection.classifiers import Fitted
from .._statistics.pga import PGA
from .._support.arrays import Floats
from .page import Page, drawn
from .scales import magnification
from .scores import Table
from .study import Study
from .weights import in_use


def _figures(
    shapes: Floats, labels: Labels, predicted: Labels, fitted: Fitted, links: Any
) -> Iterator[tuple[str, bytes]]:
    """Captions and SVG files."""
    model = fitted.classifier
    mirror = {"allow_reflection": in_use(model, "allow_reflection")}
    drawable = shapes.shape[2] in (2, 3)
    look = {"pose": plot.pose(shapes, **mirror), "links": links} if drawable else {}
    yield "Held-out predictions.", drawn(partial(plot.confusion_matrix, labels, predicted))
    space = partial(plot.morphospace, continuous=False, **look)
    if np.shape(variates := getattr(model, "held_out_variates_", ()))[1:] > (1,):
        draw = partial(space, variates, labels[model.held_out_indices_], model=model)
        yield "Canonical variates, each specimen's from a regression without it.", drawn(draw)
    pga = PGA(**mirror).fit(shapes)
    if len(pga.components_) > 1:
        draw = partial(space, pga.transform(shapes), labels, model=pga)
        yield "The two main modes of variation, found without the labels.", drawn(draw)
    if drawable:
        draw = partial(plot.aligned, shapes, labels=labels.astype(str), **look, **mirror)
        yield "All specimens superimposed, and their mean in black.", drawn(draw, shapes=True)
        classes, counts = np.unique(labels, return_counts=True)
        pair = classes[np.argsort(-counts, kind="stable")[:2]]
        x, y = (frechet_mean(shapes[labels == label], **mirror) for label in pair)
        magnify = magnification(float(distance(x, y, **mirror)))
        caption = f"From the mean of {pair[0]} to the mean of {pair[1]}, magnified {magnify}×"
        pictures = [(plot.difference, ""), (plot.deformation_grid, ", as a deformation")]
        for picture, manner in pictures[: 1 if fitted.stacker else 2]:  # Frames overlap in space.
            draw = partial(picture, x, y, magnify=magnify, **look, **mirror)
            yield f"{caption}{manner}.", drawn(draw, shapes=True)
    if hasattr(model, "cv_results_"):
        caption = "Tuning scores of the final model. They are optimistic: quote the table above."
        yield caption, drawn(partial(plot.search_surface, model))


def write_report(
    path: str,
    title: str,
    tables: Mapping[str, Table],
    study: Study,
    predicted: Labels,
    fitted: Fitted,
) -> None:
    """`fitted` is the model of all the study's specimens. The figures show what it sees."""
    page, source = Page(title), study.source
    for words in (study.layout, *study.notes):
        page.paragraph(words)
    page.heading("Results")
    for heading, table in tables.items():
        page.paragraph(heading)
        page.table(table)
    page.heading("Figures")
    shapes = fitted.shapes(study.specimens, complete=True)
    links = None
    if (source.wireframe or source.curves) and shapes.shape[2] in (2, 3):
        links = plot.wireframe(source if source.wireframe else shapes, curves=source.curve_indices)
    for figure in _figures(shapes, study.labels, predicted, fitted, links):
        page.figure(*figure)
    if study.checks is not None:
        page.heading("Checks")
        findings = [f"{found.kind}: {found.message}" for found in study.checks]
        page.items(findings or ["No faults found."])
    page.heading("Misclassified when held out")
    if len(wrong := np.flatnonzero(predicted != study.labels)):
        mistakes: Table = [[study.ids[i], study.labels[i], predicted[i]] for i in wrong]
        page.table([["id", "true", "predicted"], *mistakes])
    else:
        page.paragraph("None.")
    page.paragraph(f"Made with kendall_ext {_core.__version__}.")
    page.write(path)
