"""The stored form of StackFrames. Its k and m are those of one frame."""

from ..fields import COUNT, ESTIMATOR, FLAG, NUMBER, Field, Schema, floats

SCHEMAS = {
    "StackFrames": ESTIMATOR
    | Schema(
        "n_frames travel spacing gain exponent mirror",
        {
            "n_frames_": COUNT,
            "travel_": NUMBER,
            "spacing_": Field((str,)),
            "gain_": NUMBER,
            "exponent_": NUMBER,
            "typical_motion_": NUMBER,
            "mirror_": FLAG,
            "mirror_target_": floats("stacked", "m").or_none(),
            "typical_length_": COUNT,
        },
    ),
}
