"""Runs the code samples of the README and the manual, and checks their links."""

import re
import shlex

import matplotlib
import pytest
from matplotlib import pyplot

import kendall_ext as ke
from helpers.manual import samples
from helpers.paths import ROOT
from kendall_ext.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def check_command(sample, capsys):
    """Runs `$ kendall-ext …` and compares what it prints. An ellipsis stands for any text."""
    command, _, shown = sample.partition("\n")
    capsys.readouterr()
    assert main(shlex.split(command.removeprefix("$ kendall-ext "))) in (0, 1)
    printed = capsys.readouterr().out
    assert re.fullmatch(re.escape(shown).replace("…", ".*"), printed, re.S), printed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if samples(page, "python")], ids=lambda page: page.name
)
def test_samples_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    names = {"__name__": "__main__"}
    for sample in samples(page, "(?:python|console)"):
        if sample.startswith("$ "):
            check_command(sample, capsys)
        else:
            exec(compile(sample, page.name, "exec"), names)
    assert names["ke"] is ke
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in ke.__all__ if f"`{name}" not in reference] == []
