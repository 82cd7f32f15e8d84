"""Runs a study as lines of Python, so that the lines which it prints are the ones that it ran."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The statistics' words for their arguments, and the command's for the same things.
_FLAGS = {
    r"^formula\b": "--formula",
    r"^random\b|\brandom=": "--random",
    r"\bgroups=": "--group",
    r"\btree=": "--tree",
    r"^rounds is confounded with groups": "--round is confounded with the individuals",
    r"^rounds\b": "--round",
    r"^sides\b": "--side",
    r"^In modules\b": "In --modules",
    r"\bX is the left": "shape is the left",
    r" in X\b| of data(?= \()| from data(?=:)| \(n_samples = \d+\)": "",
    r"Missing operator between .*": r"\g<0> A name with spaces goes between backticks.",
}


def _with_flags(message: str) -> str:
    for words, flag in _FLAGS.items():
        message = re.sub(words, flag, message)
    return message


@dataclass(frozen=True)
class Keywords:
    """Keyword arguments that end a call. Those that are None are left out."""

    values: dict[str, Any]

    def __or__(self, more: dict[str, Any]) -> "Keywords":
        return Keywords(self.values | more)


class Name(str):
    """A variable of the script, where a value would otherwise be written out."""

    __slots__ = ()


class Script:
    """Lines of Python on the public API, and the variables that they have made.

    A line is a template of ours. Whatever comes from a user enters it as a literal, never as code.

    Parameters
    ----------
    inputs : sequence of str
        The files that lines will name. They are printed without the folders above them, which a
        shared report should not reveal.
    """

    def __init__(self, inputs: Sequence[str]) -> None:
        self.lines: list[str] = []
        self._variables: dict[str, Any] = {}
        paths = {Path(os.path.abspath(file)) for file in inputs}
        self._levels = 1  # As many of a path's last parts as tell the files apart.
        while len({path.parts[-self._levels :] for path in paths}) < len(paths):
            self._levels += 1
        self.run("import numpy as np")
        self.run("import kendall_ext as ke")

    def _literal(self, value: Any, shown: bool) -> str:
        if isinstance(value, Name):
            return str(value)
        if isinstance(value, Path):
            parts = Path(os.path.abspath(value)).parts[-self._levels :]
            return repr("/".join(parts) if shown else str(value))
        if isinstance(value, Keywords):
            given = {name: item for name, item in value.values.items() if item is not None}
            return ", ".join(f"{name}={self._literal(v, shown)}" for name, v in given.items())
        if isinstance(value, dict):
            items = (f"{key!r}: {self._literal(item, shown)}" for key, item in value.items())
            return "{" + ", ".join(items) + "}"
        if isinstance(value, list):
            if (
                len(value) > 3
                and type(value[0]) is int
                and value == [*range(value[0], value[0] + len(value))]
            ):
                return f"list(range({value[0]}, {value[-1] + 1}))"
            return "[" + ", ".join(self._literal(item, shown) for item in value) + "]"
        if type(value) not in (str, int, float, bool, range, type(None)):
            raise TypeError(f"A script cannot spell a {type(value).__name__}.")
        return repr(value) if type(value) is not float else f"float({str(value)!r})"

    def _line(self, template: str, values: Sequence[Any], shown: bool) -> str:
        parts = template.split("{}")
        line = parts[0]
        for value, rest in zip(values, parts[1:], strict=True):
            literal = self._literal(value, shown)
            line = (line + literal if literal else line.removesuffix(", ")) + rest
        return line

    def run(self, template: str, *values: Any) -> Any:
        """Run a line, with a value for each {}, and return the variable that it assigns, if any.

        A line that raises is not kept.
        """
        try:
            exec(self._line(template, values, shown=False), self._variables)
        except ValueError as error:
            if type(error) is ValueError:
                error.args = (_with_flags(str(error)),)
            raise
        self.lines.append(self._line(template, values, shown=True))
        return self._variables.get(template.partition(" = ")[0])

    def comment(self, words: str) -> None:
        self.lines += ["", f"# {words}"]

    def __getitem__(self, name: str) -> Any:
        return self._variables[name]
