"""Print one table of false-positive rates, power and calibration, as Markdown."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).parent
PARTS = sorted(path.stem for path in FOLDER.glob("[!_]*.py"))
HEADER = "| case | measure | value |\n|---|---|---|\n"
LONGEST = ("tests", "covariation", "doubt")  # These start first, so that none is left to run alone.


def print_part(part: str, data: Path | None) -> None:
    start = time.process_time()
    for row in import_module(part).rows(data):
        print("|", " | ".join(row), "|", flush=True)
    print(f"{part}: {time.process_time() - start:.0f} s of CPU", file=sys.stderr)


def rows_from_a_process(part: str, data: Path | None) -> str:
    """The parts are many small fits, which gain more from a core each than from threads."""
    command = [sys.executable, str(FOLDER), part, *(["--data", str(data)] if data else [])]
    settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        command, env=os.environ | settings, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return done.stdout.removeprefix(HEADER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="a folder of real data sets, NAME.npz with X, y")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="parts to run at once")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part named {', '.join(sorted(unknown))}")
    parts = arguments.parts or PARTS
    print(HEADER, end="", flush=True)
    if len(parts) == 1:
        return print_part(parts[0], arguments.data)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        running = {
            part: pool.submit(rows_from_a_process, part, arguments.data)
            for part in sorted(parts, key=lambda part: part not in LONGEST)
        }
        for part in parts:
            print(running[part].result(), end="", flush=True)


if __name__ == "__main__":
    main()
