"""The stored form of StackFrames. Its k and m are those of one frame."""

from ..fields import COUNT, ESTIMATOR, NUMBER, Field, Schema

SCHEMAS = {
    "StackFrames": ESTIMATOR
    | Schema(
        "n_frames travel spacing gain exponent",
        {
            "n_frames_": COUNT,
            "travel_": NUMBER,
            "spacing_": Field((str,)),
            "gain_": NUMBER,
            "exponent_": NUMBER,
            "typical_motion_": NUMBER,
            "typical_length_": COUNT,
        },
    ),
}
