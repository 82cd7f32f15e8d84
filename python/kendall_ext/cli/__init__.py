"""The ``kendall-ext`` command.

The exit status is 0 for success, 1 if specimens were flagged, and 2 for an error.
"""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from .._support.spelling import command_spelling
from .arguments import build_parser
from .terminal import tell


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):  # A table must keep its ids; other text may not.
        encoding = "utf-8" if arguments.command == "predict" else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with warnings.catch_warnings(), command_spelling():
            warnings.showwarning = lambda text, *_, **__: tell(f"warning: {text}")
            status: int = import_module(f".{arguments.command}", __name__).run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        tell("interrupted")
        return 130
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        tell("error: out of memory")
    except (ValueError, ImportError) as error:
        tell(f"error: {error}")
    return 2
