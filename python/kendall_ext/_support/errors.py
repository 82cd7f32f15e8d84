"""Errors that carry their parts, so that a caller can say the same in its own terms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray


class SpecimenError(ValueError):
    """A fault of one specimen, such as "X: specimen 7 has NaN at landmark 3."

    Attributes
    ----------
    argument : str
        The argument that holds the specimen.
    index : int
        Its position there, from 0.
    reason : str
        What is wrong with it: the rest of the sentence.
    """

    def __init__(self, argument: str, index: int, reason: str) -> None:
        self.argument, self.index, self.reason = argument, int(index), reason
        super().__init__(f"{argument}: specimen {index} {reason}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.argument, self.index, self.reason)

    def named(self, ids: Sequence[str] | NDArray[Any]) -> str:
        """The message, with the specimen's id in place of its position."""
        return f"specimen {ids[self.index]} {self.reason}"


@contextmanager
def renumbered(
    indices: Sequence[int] | NDArray[Any], part: str = "X", whole: str = "X"
) -> Iterator[None]:
    """Make an error about specimen i of the part name specimen indices[i] of the whole."""
    try:
        yield
    except SpecimenError as error:
        if error.argument != part:
            raise
        raise SpecimenError(whole, indices[error.index], error.reason) from None
