"""Clips as the command's specimens."""

import argparse
from argparse import Namespace
from typing import Any

import numpy as np

from .._support.arrays import Indices
from .._support.parameters import integer
from .._support.progress import task
from .._support.spelling import landmark_names, option, position, quoted
from ..io import Clips, Landmarks, read_landmarks
from .reading import landmarks_to_drop, reading_options
from .refusals import each_that_can

CLIP_OPTIONS = ("clip_column", "frame_column")  # Keywords of read_landmarks that a model keeps.


def add_clips(parser: argparse.ArgumentParser, *, training: bool) -> None:
    add = parser.add_argument_group("clips").add_argument
    add(
        "--clip-column",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="LIST",
        help="the rows are frames, and these columns tell clips apart; file makes each file one",
    )
    add("--frame-column", metavar="COLUMN", help="what orders the frames; by default frame or time")
    if training:
        add("--n-frames", type=int, metavar="N", help="resample each clip to N; by default 16")


def refuse_clip_options(arguments: Namespace) -> None:
    """For specimens that are no clips."""
    for name in ("frame_column", "n_frames"):
        if getattr(arguments, name, None) is not None:
            raise ValueError(f"{option(name)} needs {option('clip_column')}.")


def read_clips(arguments: Namespace) -> Clips:
    options = reading_options(arguments) | {"frame_column": arguments.frame_column}
    with task("Reading"):
        clips: Clips = read_landmarks(arguments.files, clip_column=arguments.clip_column, **options)
    if not arguments.drop_landmarks:
        return clips
    return clips.drop(landmarks=landmarks_to_drop(clips.frames, arguments.drop_landmarks))


def new_stacker(arguments: Namespace) -> Any:
    from .._clips.stack_frames import (
        StackFrames,  # It loads scikit-learn, which --help does without.
    )

    for name in ("curves", "surface", "pairs"):
        if getattr(arguments, name):
            raise ValueError(f"{option(name)} cannot be used with clips.")
    stacker = StackFrames(allow_reflection=arguments.allow_reflection, n_jobs=arguments.n_jobs)
    if arguments.n_frames is not None:
        stacker.n_frames = integer(arguments.n_frames, option("n_frames"), minimum=2)
    return stacker


def refuse_varying(clips: Clips, name: str | None, flag: str) -> None:
    """A label or a group belongs to a whole clip."""
    for heading, values in clips.frames.table.items():
        if name and heading.casefold() == name.strip().casefold() and heading not in clips.table:
            for clip, own in zip(clips.ids, np.split(values, clips.lengths.cumsum()), strict=False):
                found = [value for value in dict.fromkeys(own.tolist()) if value == value != ""]
                if len(found) > 1:
                    raise ValueError(
                        f"{flag}: clip {quoted(clip)} has both {quoted(found[0])} and "
                        f"{quoted(found[1])}; correct it, or add the column to --clip-column."
                    )


def stack_each(step: Any, clips: Clips) -> tuple[Landmarks, Indices, dict[int, str]]:
    """The shapes that `step` makes of the clips, whose they are, and why it refused the others."""
    with landmark_names(clips.landmark_names):
        results, refused = each_that_can(step, clips.coords)
    if not results:
        raise ValueError("No clip has a frame in which landmarks were detected.")
    shapes, rows = np.concatenate(results), np.delete(np.arange(len(clips)), list(refused))
    k = clips.frames.shape[1]
    frames = range(shapes.shape[1] // k)
    names = clips.landmark_names or [str(position(j)) for j in range(k)]
    data = Landmarks(
        shapes,
        clips.ids[rows],
        {name: values[rows] for name, values in clips.table.items()},
        tuple(f"{name} of frame {position(f)}" for f in frames for name in names),
        wireframe=tuple((f * k + a, f * k + b) for f in frames for a, b in clips.frames.wireframe),
    )
    return data, rows, refused
