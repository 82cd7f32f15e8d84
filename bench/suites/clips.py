"""Clips stacked into shapes."""

from functools import partial

import numpy as np

import baselines
import kendall_ext as ke
from harness import Bench, close


def simulate_clips(n: int, k: int, lengths: tuple[int, int]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [
        pose + 0.02 * rng.normal(size=(rng.integers(*lengths), *pose.shape)).cumsum(axis=0)
        for pose in baselines.simulate(n, k)[0]
    ]


def numpy_stack(clips: list[np.ndarray], model: ke.StackFrames) -> np.ndarray:
    """Laid end to end, all clips are resampled in one step. It drops frames with no detection."""
    frames, lengths = np.concatenate(clips), np.array([len(clip) for clip in clips])
    _, k, m = frames.shape
    detected = np.isfinite(frames).all(axis=(1, 2)) & frames.any(axis=(1, 2))
    along = np.flatnonzero(detected).astype(float)
    if not detected.all():
        frames, lengths = frames[detected], np.add.reduceat(detected, lengths.cumsum() - lengths)
    firsts = lengths.cumsum() - lengths
    if model.spacing_ == "path":
        away = frames - np.repeat(frames[firsts], lengths, axis=0)
        reach = np.maximum.reduceat(np.einsum("tja,tja->tj", away, away), firsts)
        steps = np.subtract(frames[1:], frames[:-1], out=away[1:])
        weights = np.repeat(reach**2, lengths, axis=0)[1:]
        squares = np.einsum("tj,tj->t", np.einsum("tja,tja->tj", steps, steps), weights)
        along = np.r_[0, np.sqrt(squares).cumsum()]
    wanted = np.linspace(along[firsts], along[firsts + lengths - 1], model.n_frames_, axis=1)
    at = np.interp(wanted, along, np.arange(len(frames)))
    before = np.minimum(at.astype(int), len(frames) - 2)
    stack = frames[before]
    stack += (at - before)[..., None, None] * (frames[before + 1] - stack)
    if model.gain_ != 1:
        deviations = stack - stack.mean(axis=1, keepdims=True)
        centred = stack - (np.full(k, 1 / k) @ stack)[:, :, None]
        moved, size = (np.einsum("ntja,ntja->n", a, a) for a in (deviations, centred))
        relative = np.sqrt(moved / size) / model.typical_motion_
        deviations *= (model.gain_ * relative ** (model.exponent_ - 1) - 1)[:, None, None, None]
        stack += deviations
    return stack.reshape(len(clips), -1, m)


def run(bench: Bench) -> None:
    tuned = {"spacing": "path", "gain": 2.0, "exponent": 0.5}
    for n, k, lengths in [(5000, 21, (20, 60)), (500, 33, (200, 400))]:
        clips = simulate_clips(n, k, lengths)
        for name, settings in [("as recorded", {}), ("by path, with gain", tuned)]:
            model = ke.StackFrames(**settings).fit(clips)
            bench.compare(
                f"`StackFrames.transform` {name}, n={n}, k={k}, about {sum(lengths) // 2} frames",
                partial(model.transform, clips),
                {"NumPy, batched": partial(numpy_stack, clips, model)},
                target=3,
                agree=close(1e-7),
            )
