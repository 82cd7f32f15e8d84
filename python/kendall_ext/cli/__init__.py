"""The ``kendall-ext`` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import _core


class _PrintCMakeDir(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(Path(_core.__file__).parent / "lib" / "cmake" / "kendall_ext")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="kendall-ext", description="Statistics and classification of landmark shapes."
    )
    parser.add_argument("--version", action="version", version=_core.__version__)
    parser.add_argument(
        "--cmake-dir",
        action=_PrintCMakeDir,
        nargs=0,
        help="print where find_package looks, and exit",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands.add_parser("demo", help="classify the two example data sets")
    parser.parse_args(argv)

    from .demo import run

    run()
    return 0
