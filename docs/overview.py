"""Draws overview.png, beside this script."""

from pathlib import Path

from matplotlib.figure import Figure

import kendall_ext as ke

skulls, sex = ke.datasets.load_macaques()
links = [(0, 4), (4, 1), (1, 2), (2, 3), (3, 6), (6, 0), (4, 5), (5, 6), (5, 1), (5, 3)]
females, males = (ke.frechet_mean(skulls[sex == label]) for label in "fm")
houses, kinds = ke.datasets.make_houses()
pga = ke.PGA(n_components=2).fit(houses)

figure = Figure(figsize=(14, 4.5), layout="constrained")
left = figure.add_subplot(131, projection="3d", title="Macaque skulls, superimposed")
middle = figure.add_subplot(132, title="From female to male, magnified 3×")
right = figure.add_subplot(133, title="Eight kinds of house in shape space")
ke.plot.aligned(skulls, links, labels=sex, ax=left)
ke.plot.deformation_grid(females, males, links, magnify=3, ax=middle)
ke.plot.morphospace(pga.transform(houses), kinds, explained=pga.explained_variance_ratio_, ax=right)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100, metadata={"Software": None})
