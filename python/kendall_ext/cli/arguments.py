"""The command line."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from .. import _core
from .clips import add_clips
from .reading import add_input
from .structure import add_structure
from .terminal import tell
from .weights import add_weights


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell(f"error: {message} (see '{self.prog} --help')")
        self.exit(2)


class _PrintCMakeDir(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(Path(_core.__file__).parent / "lib" / "cmake" / "kendall_ext")
        parser.exit()


def _add_labels(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--labels",
        metavar="TABLE",
        help="a CSV, TSV or Excel table with more columns, joined by id",
    )
    add("--labels-id-column", metavar="COLUMN", help="the column of ids in that table")
    add(
        "--labels-by",
        metavar="COLUMN",
        help="what its rows go with: a column such as lake, id if specimens share ids, or order",
    )


def _add_classify(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--label", required=True, metavar="COLUMN", help="the column of classes")
    _add_labels(parser)
    related = parser.add_mutually_exclusive_group().add_argument
    related("--group", metavar="COLUMN", help="specimens that agree in it are held out together")
    related("--independent", action="store_true", help="hold no specimens out together")
    add(
        "--model",
        choices=["discriminant", "svm", "knn"],
        default="discriminant",
        help="by default the first",
    )
    add("--save", metavar="MODEL", help="write the model that is fitted to all specimens")
    add("--report", metavar="REPORT.html", help="write a self-contained page with figures")


def _add_analyze(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--formula", help="the linear model, such as 'log_size * sex + basin / lake'")
    _add_labels(parser)
    add("--report", metavar="REPORT.html", help="write a self-contained page with figures")
    add("--output", metavar="FOLDER", help="write the tables, coordinates, figures and Python code")
    add = parser.add_argument_group("design").add_argument
    add(
        "--exclude",
        action="append",
        metavar="LIST",
        help="specimens to leave out: ids such as a7,b*, or COLUMN=VALUES such as sex=unknown",
    )
    add("--ss-type", type=int, choices=[1, 2, 3], default=2, help="sums of squares; by default 2")
    add("--random", metavar="LIST", help="the random factors, or none; by default the nested ones")
    add("--group", metavar="COLUMN", help="specimens that agree in it are related, as in a litter")
    add("--individual", metavar="COLUMN", help="equal for repeated measurements; by default ids")
    add("--round", metavar="COLUMN", help="the session or observer of each measurement")
    add("--side", metavar="COLUMN", help="left or right, for matching parts such as wings")
    add("--tree", metavar="FILE", help="the species' tree, in Newick or NEXUS")
    add("--species", metavar="COLUMN", help="each specimen's tip of the tree; by default its id")
    add(
        "--modules",
        action="append",
        metavar="NAME=LIST",
        help="a module such as face=1-20; repeat it, or name a table of each landmark's module",
    )
    add("--permutations", type=int, default=999, metavar="N", help="by default 999")
    add("--seed", type=int, default=0, metavar="N", help="of the permutations; by default 0")
    add = parser.add_argument_group("figures").add_argument
    add("--color", metavar="COLUMN", help="what colours specimens; by default the first factor")
    add(
        "--wireframe", metavar="LIST", help="landmarks to join, such as 1:2,2:3, or a table of them"
    )
    add(
        "--mesh", metavar="FILE", help="a PLY, OBJ or STL surface to warp, named after its specimen"
    )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kendall-ext", description="Check, analyse and classify landmark shapes.")
    parser.add_argument("--version", action="version", version=_core.__version__)
    parser.add_argument(
        "--cmake-dir", action=_PrintCMakeDir, nargs=0, help="print the folder for find_package"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    _, check, analyze, classify, predict = (
        commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        for name, job in [
            ("demo", "classify the two example data sets"),
            ("check", "name specimens that are incomplete, mirrored, swapped, copied or outlying"),
            ("analyze", "run a standard morphometric study, with its tables and figures"),
            ("classify", "cross-validate a classifier, and save it"),
            ("predict", "label new specimens with a saved model"),
        ]
    )
    check.add_argument("--label", metavar="COLUMN", help="judge each class by its own spread")
    _add_labels(check)
    _add_classify(classify)
    _add_analyze(analyze)
    add_structure(analyze)
    add_weights(classify)
    add_structure(classify)
    add_clips(classify, training=True)
    add_clips(predict, training=False)
    predict.add_argument("model", metavar="MODEL", help="a file from classify --save")
    predict.add_argument(
        "--output", metavar="TABLE", help="a .csv, .tsv or .xlsx file; by default standard output"
    )
    for command in (check, analyze, classify):
        command.add_argument(
            "--allow-reflection", action="store_true", help="mirror images are one shape"
        )
    for command in (analyze, classify, predict):
        command.add_argument(
            "--keep-flagged",
            action="store_true",
            help="use specimens that look mirrored, swapped or mismatched",
        )
    for command in (check, analyze, classify, predict):
        add_input(command)
    return parser
