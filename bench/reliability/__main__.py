"""Print one table of false-positive rates, power and calibration, as Markdown."""

import argparse
from importlib import import_module
from pathlib import Path

PARTS = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="a folder of real data sets, NAME.npz with X, y")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part named {', '.join(sorted(unknown))}")
    print("| case | measure | value |\n|---|---|---|")
    for part in arguments.parts or PARTS:
        for row in import_module(part).rows(arguments.data):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
