"""Simulated clips, their tables, and plain NumPy for stacking one."""

import numpy as np
import pandas as pd


def actions(seed, n=36, *, k=6, m=2, amplitude=0.3, build=0.03, dawdle=False, wander=0.0):
    """Clips of three actions by six people, of unequal length. Returns clips, labels and people.

    People differ in `build`. With `dawdle` they pause at random, and with `wander` they drift.
    """
    rng = np.random.default_rng(seed)
    body, moves = rng.normal(size=(k, m)), rng.normal(size=(2, k, m))
    people = body + build * rng.normal(size=(6, k, m))
    y, groups = np.arange(n) % 3, np.arange(n) // 3 % 6
    clips = []
    for label, person in zip(y, groups, strict=True):
        steps = rng.uniform(0.5, 1.5, rng.integers(20, 40))
        phase = np.cumsum(steps**20 + 0.01 if dawdle else steps)
        angle = 2 * np.pi * (phase - phase[0]) / np.ptp(phase)
        waves = np.array([np.sin(angle + 0.4 * label), np.cos((1 + label // 2) * angle)])
        clip = people[person] + amplitude * np.tensordot(waves.T, moves, 1)
        clip += 0.02 * amplitude * rng.normal(size=clip.shape)
        clips.append(clip + wander * np.cumsum(rng.normal(size=(len(clip), 1, m)), axis=0))
    return clips, y, groups


def stacked(clip, n_frames, travel=1, spacing="time", gain=1, exponent=1, typical_motion=1):
    """One complete clip as a shape."""
    centroids = clip.mean(axis=1, keepdims=True)
    flat = (clip - (1 - travel) * (centroids - centroids.mean(axis=0))).reshape(len(clip), -1)
    reach = np.square((flat - flat[0]).reshape(clip.shape)).sum(axis=2).max(axis=0)
    steps = np.linalg.norm(np.diff(flat, axis=0) * np.repeat(reach, clip.shape[2]), axis=1)
    at = np.r_[0, np.cumsum(steps)] if spacing == "path" else np.arange(len(clip))
    wanted = np.linspace(0, at[-1], n_frames)
    frames = np.transpose([np.interp(wanted, at, column) for column in flat.T])
    frames = frames.reshape(n_frames, *clip.shape[1:])
    deviations = frames - frames.mean(axis=0)
    size = np.linalg.norm(frames - frames.mean(axis=1, keepdims=True))
    factor = gain * (np.linalg.norm(deviations) / size / typical_motion) ** (exponent - 1)
    return (frames + (factor - 1) * deviations).reshape(-1, clip.shape[2])


def wide_table(clips, y, people):
    """A row for each frame of 2-D clips."""
    rows = [
        [f"c{i}", y[i], people[i], frame, *points.ravel()]
        for i, clip in enumerate(clips)
        for frame, points in enumerate(clip)
    ]
    axes = [f"{axis}{j + 1}" for j in range(clips[0].shape[1]) for axis in "xy"]
    return pd.DataFrame(rows, columns=["clip", "action", "person", "frame", *axes])


def long_table(clips, y, people):
    """A row for each landmark of each frame."""
    rows = [
        [f"c{i}", y[i], people[i], frame, joint, *point]
        for i, clip in enumerate(clips)
        for frame, points in enumerate(clip)
        for joint, point in enumerate(points)
    ]
    return pd.DataFrame(rows, columns=["clip", "action", "person", "frame", "joint", "x", "y"])
