"""The ``kendall-ext`` command."""

import argparse
from collections.abc import Sequence

from .. import _core


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="kendall-ext", description="Statistics and classification of landmark shapes."
    )
    parser.add_argument("--version", action="version", version=_core.__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands.add_parser("demo", help="classify the two example data sets")
    parser.parse_args(argv)

    from .demo import run

    run()
    return 0
