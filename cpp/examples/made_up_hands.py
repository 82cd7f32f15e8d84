"""Fit a model to made-up hands, and write it with a stream of frames for live_hands.

python made_up_hands.py FOLDER
live_hands FOLDER/hands.kem < FOLDER/frames.txt
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import kendall_ext as ke

# How far each finger is curled, from the thumb to the little finger.
GESTURES = {"open": (0, 0, 0, 0, 0), "fist": (1, 1, 1, 1, 1), "point": (1, 0, 1, 1, 1)}
HORNS = (1, 0, 1, 1, 0)  # The model never sees this one.
SPREAD = np.array([0.9, 0.3, 0.0, -0.25, -0.5])  # The fingers' angles from the hand's axis.


def hands(curls: tuple[int, ...], n: int, random: np.random.Generator) -> NDArray[np.float64]:
    """n hands of 21 landmarks in pixels: the wrist, and then four joints of each finger."""
    bends = (curls + random.normal(0, 0.08, (n, 5)))[..., np.newaxis] * np.arange(4)
    bones = np.array([1.0, 0.4, 0.3, 0.25]) * np.cos(bends)  # A curled finger looks shorter.
    directions = np.exp(1j * (SPREAD + random.normal(0, 0.04, (n, 5))))
    joints = (np.cumsum(bones, axis=2) * directions[..., np.newaxis]).reshape(n, 20)
    poses = random.uniform(60, 120, (n, 1)) * np.exp(1j * random.uniform(0, 2 * np.pi, (n, 1)))
    points = np.column_stack([np.zeros(n), joints]) * poses + (320 + 240j)
    return np.stack([points.real, points.imag], axis=2) + random.normal(0, 1, (n, 21, 2))


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    X = np.concatenate([hands(curls, 150, random) for curls in GESTURES.values()])
    ke.save(ke.ShapeDiscriminant().fit(X, np.repeat(list(GESTURES), 150)), folder / "hands.kem")

    # 20 frames each of the three gestures, horns, pointing with the thumb hidden, and no hand.
    shown = [*GESTURES.values(), HORNS, GESTURES["point"]]
    frames = [hands(curls, 20, random) for curls in shown] + [np.full((20, 21, 2), np.nan)]
    frames[4][:, 1:5] = np.nan
    np.savetxt(folder / "frames.txt", np.reshape(frames, (-1, 42)), fmt="%.2f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
