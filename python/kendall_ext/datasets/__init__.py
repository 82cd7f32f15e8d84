"""Example data. Each function returns ``X, y``: raw landmarks (n, k, m) and their labels."""

import json
from importlib.resources import files
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .._core import require_memory
from .._support.arrays import Floats, Indices
from .._support.parameters import Seed, generator, integer, number

__all__ = ["load_macaques", "make_houses"]


def load_macaques() -> tuple[Floats, NDArray[np.str_]]:
    """18 macaque skulls with 7 landmarks in 3-D, and their sex: 9 "m" and 9 "f".

    The data are Paul O'Higgins's (Hull-York Medical School), as distributed in Ian L. Dryden's
    R package ``shapes`` 1.2.7 under the GPL-2 licence. See Dryden & Mardia (1993), Sankhya A 55,
    and Dryden & Mardia (2016), Statistical Shape Analysis.
    """
    data = json.loads(files(__name__).joinpath("macaques.json").read_text(encoding="utf-8"))
    return np.array(data["landmarks"]), np.array(data["sex"])


def make_houses(
    n_per_class: int = 50,
    *,
    noise: float = 0.05,
    random_state: Seed = 0,
) -> tuple[Floats, Indices]:
    """Simulated houses with 25 landmarks in 3-D, in 8 classes.

    A house is a pentagon at z = 0 and at z = 1, and the midpoints of its 15 edges. Gaussian noise
    of standard deviation `noise` is added, and the axes are then scaled by each of {10, 20}³ in
    turn, z fastest. Classes 0 and 7 differ only in size, so shape alone can expect 87.5%.

    The design is that of Gimeno i Garcia, Gual-Arnau, Ibáñez & Simó, "A Gaussian kernel for
    Kendall's space of m-D shapes". The default seed gives the same sample on every call.
    """
    count = integer(n_per_class, "n_per_class", minimum=1)
    if not 0 <= number(noise, "noise") < np.inf:
        raise ValueError(f"noise must be a finite number of at least 0, got {noise!r}.")
    require_memory(8.0 * 8 * count * 75, "The sample of houses")
    pentagon = np.array([[0, 0], [1, 0], [1, 0.7], [0.5, 1], [0, 0.7]])
    front, back = (np.column_stack([pentagon, np.full(5, z)]) for z in (0, 1))
    ring_midpoints = [(ring + np.roll(ring, -1, axis=0)) / 2 for ring in (front, back)]
    house = np.vstack([front, back, *ring_midpoints, (front + back) / 2])
    scales = np.array(list(product((10, 20), repeat=3)))
    X = generator(random_state).normal(house, noise, (8, count, 25, 3))
    X *= scales[:, np.newaxis, np.newaxis]
    return X.reshape(-1, 25, 3), np.repeat(np.arange(8), count)
