"""The ``kendall-ext`` command.

The exit status is 0 for success, 1 if specimens were flagged, and 2 for an error.
"""

import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from types import ModuleType

from .._support.progress import show_progress
from .._support.spelling import command_spelling
from .arguments import build_parser
from .terminal import tell
from .wildcards import expand_wildcards


def _prepare(stream: object, in_utf8: bool = False) -> None:
    """Text is in the terminal's encoding, with escapes for the letters that it lacks.

    A Windows console takes any letter. A redirected stream there gets UTF-8, not a code page.
    """
    if isinstance(stream, TextIOWrapper):
        in_utf8 |= sys.platform == "win32" and stream.encoding.startswith("cp")
        stream.reconfigure(encoding="utf-8" if in_utf8 else None, errors="backslashreplace")


def _is_closed_pipe(error: OSError) -> bool:
    as_windows_says = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return as_windows_says or isinstance(error, BrokenPipeError)


def _load(command: str, is_process: bool) -> ModuleType:
    """Collecting garbage among scikit-learn's modules takes a sixth of a short run, for nothing."""
    if not is_process:  # The collector belongs to the program that calls us.
        return import_module(f".{command}", __name__)
    gc.disable()
    try:
        return import_module(f".{command}", __name__)
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    _prepare(sys.stdout)
    _prepare(sys.stderr)
    arguments = build_parser().parse_args(argv)
    if arguments.command == "predict":
        _prepare(sys.stdout, in_utf8=True)  # A table must keep its ids.
    try:
        if "files" in arguments:
            arguments.files = expand_wildcards(arguments.files)
        with warnings.catch_warnings(), command_spelling(), show_progress(sys.stderr.isatty()):
            warnings.showwarning = lambda text, *_, **__: tell(f"warning: {text}")
            status: int = _load(arguments.command, is_process=argv is None).run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        tell("interrupted")
        return 130
    except OSError as error:
        if _is_closed_pipe(error):  # The reader has seen enough, as `head` does.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        tell("error: out of memory")
    except (ValueError, ImportError) as error:
        tell(f"error: {error}")
    return 2
