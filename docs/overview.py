"""Draws overview.png, beside this script."""

from pathlib import Path

from matplotlib.figure import Figure

import kendall_ext as ke

skulls, sex = ke.datasets.load_macaques()
links = [(0, 4), (4, 1), (1, 2), (2, 3), (3, 6), (6, 0), (4, 5), (5, 6), (5, 1), (5, 3)]
look = {"pose": ke.plot.pose(skulls), "links": links}
females, males = (ke.frechet_mean(skulls[sex == label]) for label in "fm")
pga = ke.PGA(n_components=2).fit(skulls)

figure = Figure(figsize=(13, 5.4), layout="constrained")
left, right = figure.subfigures(1, 2, width_ratios=[1.1, 1])
axes = left.subplot_mosaic([["cloud"], ["grid"]]) | {"space": right.add_subplot()}
ke.plot.aligned(skulls, labels=sex, ax=axes["cloud"], **look)
ke.plot.deformation_grid(females, males, magnify=3, ax=axes["grid"], **look)
ke.plot.morphospace(pga.transform(skulls), sex, model=pga, ax=axes["space"], **look)
axes["cloud"].set_title("Macaque skulls, superimposed")
axes["grid"].set_title("From female to male, magnified 3×")
axes["space"].set_title("Their morphospace")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100, metadata={"Software": None})
