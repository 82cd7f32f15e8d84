"""Progress bars for long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], object] | None


@contextmanager
def progress_bar(verbose: bool | int, description: str) -> Iterator[Progress]:
    """A function that moves a bar on stderr to a fraction, or None unless `verbose`."""
    if not verbose:
        yield None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1000, desc=description, bar_format=layout) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.n)
        bar.update(1000 - bar.n)
