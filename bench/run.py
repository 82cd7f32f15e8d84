"""Print our time, the peer's and their ratio for each speed target, as Markdown.

Needs the `bench` extra. Exits with 1 if a result differs from its peer's.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import kendall_ext as ke
from harness import Bench

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[!_]*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--data", type=Path, help="a folder of real data sets, NAME.npz with X, y")
    parser.add_argument("--geomstats", type=Path, help="a Python that can import geomstats")
    parser.add_argument("--earlier", type=Path, help="a folder with the package of commit 213d3c6")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")

    bench = Bench(arguments.data, arguments.geomstats, arguments.only, arguments.earlier)
    print(f"kendall_ext {ke.__version__}, {ke.instruction_set()}, {ke.available_threads()} threads")
    for suite in arguments.suites or SUITES:
        print(f"\n### {suite}\n\n| work | peer | ours | peer's | ratio | target | |")
        print("|---|---|---|---|---|---|---|")
        import_module(f"suites.{suite}").run(bench)
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
