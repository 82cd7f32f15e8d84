"""The transformer from clips to shapes."""

from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .._estimator.base import estimator, fitting
from .._estimator.transformer import ShapeTransformer
from .._geometry.replicates import known_groups
from .._support.arrays import Floats
from .._support.errors import SpecimenError
from .._support.parameters import choice, flag, integer, number
from .._support.threads import serial_below
from .inputs import as_clips, is_one_clip
from .recipe import Recipe
from .tuning import LADDERS, choose_recipe


@estimator
class StackFrames(ShapeTransformer):
    """Turn clips of any length into shapes of n_frames·k landmarks, frame after frame.

    Frames without a detection (all NaN, or all zero) are dropped at a clip's ends. Elsewhere they
    and single missing landmarks are bridged. A landmark that a clip never shows stays NaN.

    The settings that are "auto" are chosen at `fit`, by the held-out loss of predicting y. Without
    y they take their first value below, which stacks the frames as they were recorded.

    Parameters
    ----------
    n_frames : int, default=16
        The number of frames to which each clip is resampled.
    travel : float or "auto", default="auto"
        The share of the centroid's movement that is kept: 1, 0.5, or 0 to centre each frame.
    spacing : {"auto", "time", "path"}, default="auto"
        Whether the frames are equally far apart in time, or in the distance that the landmarks
        cover. "path" removes pauses and changes of pace.
    gain : float or "auto", default="auto"
        The factor on deviations from the clip's mean pose, from 1 to 20: the weight of movement
        against posture.
    exponent : float or "auto", default="auto"
        The power to which the amplitude of a clip's movement is raised: 1, or 0.5 to make small
        and large movements more alike.
    mirror : bool or "auto", default="auto"
        Whether to mirror, along the first axis, the clips that this brings nearer to the training
        mean, as for actions that are seen from either side: False or True.
    %(shape_parameters)s

    Attributes
    ----------
    n_frames_, travel_, spacing_, gain_, exponent_, mirror_
        The values in use.
    mirror_target_ : ndarray of shape (n_frames·k, m) or None
        The mean whose handedness every clip is given.
    typical_motion_ : float
        The median amplitude of the training clips, relative to their size. The exponent leaves
        this amplitude as it is.
    typical_length_ : int
        The median number of frames of the training clips.
    n_landmarks_ : int
        The number of landmarks in one frame.
    """

    n_frames: int = field(default=16, kw_only=False)
    travel: float | str = "auto"
    spacing: str = "auto"
    gain: float | str = "auto"
    exponent: float | str = "auto"
    mirror: bool | str = "auto"

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}  # For metadata routing.

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = True
        return tags

    def _fixed_settings(self) -> dict[str, Any]:
        """The checked settings that are not "auto"."""
        choice(self.spacing, "spacing", ("auto", *LADDERS["spacing"]))
        checks: dict[str, Any] = {"spacing": lambda value, _: value, "mirror": flag}
        return {
            name: checks.get(name, number)(value, name)
            for name in LADDERS
            if not (isinstance(value := getattr(self, name), str) and value == "auto")
        }

    def _clips(self, X: Any, fitted: bool) -> list[Floats]:
        if not is_one_clip(X, self.n_dim):
            return as_clips(X, self.n_dim)
        if not fitted:
            raise ValueError(
                "X has three axes, as one clip does. Pass a list of (frames, k, m) clips or an "
                "(n, frames, k, m) array, or give n_dim if each frame is a flat row x1, y1, …."
            )
        return as_clips([X], self.n_dim)

    @fitting
    @serial_below(700)
    def fit(self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Fit to clips X: a list of (framesᵢ, k, m) arrays, or an (n, frames, k, m) array.

        y holds classes or numbers. Clips with the same value in `groups`, such as those of one
        person, are held out together, as are those that `find_replicates` relates.
        """
        fixed, n_threads = self._fixed_settings(), self._threads
        equivalence = self._equivalence
        recipe = Recipe(integer(self.n_frames, "n_frames", minimum=2), **fixed)
        clips = self._clips(X, fitted=False)
        measured = recipe.measured_on(clips, n_threads)  # This also checks every clip.
        known = known_groups(X, len(clips), groups)
        if y is not None and (free := [name for name in LADDERS if name not in fixed]):
            recipe = choose_recipe(recipe, free, clips, y, known, equivalence, n_threads)
            measured = recipe.measured_on(clips, n_threads)
        vars(self).update({f"{name}_": value for name, value in measured._asdict().items()})
        self.typical_length_ = int(np.median([len(clip) for clip in clips]))
        self.n_landmarks_, self.n_dim_ = clips[0].shape[1:]
        self.n_features_in_ = self.n_landmarks_ * self.n_dim_
        return self

    def _compile(self) -> Recipe:
        return Recipe(*(vars(self)[f"{name}_"] for name in Recipe._fields))

    def transform(self, X: Any) -> Floats:
        """The shapes, (n, n_frames·k, m), each in its clip's own place, orientation and units.

        A single (frames, k, m) clip gives one shape, (1, n_frames·k, m).
        """
        self._require_fitted()
        clips, layout = self._clips(X, fitted=True), (self.n_landmarks_, self.n_dim_)
        if clips[0].shape[1:] != layout:
            _, k, m = clips[0].shape
            raise SpecimenError(
                "X",
                0,
                f"is a clip of {k} landmarks in {m} dimensions, but the training set has "
                f"{layout[0]} in {layout[1]}.",
            )
        shapes: Floats = self._compiled.run(clips, self._threads).shapes
        return shapes
