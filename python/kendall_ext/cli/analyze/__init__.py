"""``kendall-ext analyze``: a standard study, from landmark files to tables and figures."""

import platform
import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

from ... import _core
from ..._support.extras import import_extra
from ..._support.parameters import integer
from ..._support.spelling import landmark_names
from ..files import check_outputs, naming
from ..landmark_lists import TABLES
from ..reading import input_name
from ..structure import preparation
from ..terminal import printable
from . import covariation, specimens
from .account import Account
from .design import read_design
from .individuals import combine_measurements
from .models import linear_models
from .script import Script
from .study import Study
from .variation import Look, morphospace

_MOST_IN_TITLE = 3  # Files.


def _inputs(arguments: Namespace) -> list[str]:
    lists = [
        arguments.pairs,
        arguments.wireframe,
        *(arguments.curves or ()),
        *(arguments.modules or ()),
    ]
    tables = [text for text in lists if text and text.lower().endswith(TABLES)]
    return list(
        filter(None, [*arguments.files, arguments.labels, arguments.tree, arguments.mesh, *tables])
    )


def _check_before_work(arguments: Namespace) -> None:
    integer(arguments.permutations, "--permutations", minimum=1)
    integer(arguments.seed, "--seed", minimum=0)
    report = arguments.report
    if folder := arguments.output and Path(arguments.output).resolve():
        if not (folder.is_dir() or (folder.parent.is_dir() and not folder.exists())):
            raise ValueError(
                f"--output: '{arguments.output}' is a file, or its parent does not exist."
            )
        if folder in (Path(file).resolve() for file in arguments.files):
            raise ValueError("--output is the input folder, whose files are all read as landmarks.")
        if report and not folder.exists() and Path(report).resolve().parent == folder:
            report = None  # It goes into the new folder.
    check_outputs([report], _inputs(arguments))
    import_extra("formulaic", "models", "analyze")
    if arguments.report or arguments.output:
        import_extra("matplotlib", "plot", "Drawing the figures")


def _analyse(study: Study) -> None:
    arguments, account, data = study.arguments, study.account, study.data
    modules = arguments.modules and covariation.read_modules(study)
    complete = np.isfinite(data.coords).all(axis=(1, 2))
    raw = {str(data.ids[i]).casefold(): data.coords[i].copy() for i in np.flatnonzero(complete)}
    specimens.prepare(study)
    with naming(study.data.ids.tolist()):
        combine_measurements(study)
    n, k, m = study.shapes.shape
    account.methods.insert(0, f"The study has {n} specimens with {k} landmarks in {m}-D.")
    with naming(study.data.ids.tolist()):
        if arguments.tree:
            covariation.name_species(study)
        look = Look(study)
        morphospace(study, look, raw)
        linear_models(study, look)
        if modules:
            covariation.modularity(study, look, modules)
        if arguments.tree:
            covariation.phylogeny(study, look)
    account.methods.append(
        f"Each test used {arguments.permutations} permutations with the seed {arguments.seed}, in "
        f"kendall_ext {_core.__version__} with NumPy {np.__version__} and Python "
        f"{platform.python_version()}."
    )


def run(arguments: Namespace) -> int:
    _check_before_work(arguments)
    arguments.allow_reflection |= arguments.side is not None
    inputs = _inputs(arguments)
    count = len(arguments.files)
    source = input_name(arguments) if count <= _MOST_IN_TITLE else f"{count} files"
    script, account = Script(inputs), Account(f"Shape in {source}", inputs)
    with warnings.catch_warnings():
        # The reader of the page must see what the terminal would have shown.
        warnings.showwarning = lambda text, *_, **__: account.warn(str(text))
        print(printable(account.title))
        account.heading("Data")
        as_read, places = specimens.read(script, arguments)
        data = script["data"]
        n, k, m = data.shape
        account.say(f"{n} specimens, with {k} landmarks in {m}-D.")
        plan = preparation(data, arguments)
        with landmark_names(data.landmark_names):
            design = read_design(data, arguments)
            _analyse(Study(arguments, script, account, design, plan, as_read, places))
    if arguments.report or arguments.output:
        print()
        account.draw()
    if arguments.output:
        others = [*_inputs(arguments), arguments.report]
        account.write_folder(Path(arguments.output), script.lines, others)
    if arguments.report:
        account.write_page(arguments.report, script.lines)
    return 0
