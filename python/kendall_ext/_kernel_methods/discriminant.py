"""Kernel canonical variate analysis."""

from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.labels import Labels
from .._geometry.replicates import known_groups
from .._support.arrays import Floats, Indices, as_floats
from .._support.parameters import Seed, integer
from .._support.threads import serial_below
from .chosen_equivalence import ChosenEquivalence
from .donors import donor_count, neighbor_count, residual_share
from .indicators import Indicators, weighted_classes
from .preimages import fit_preimages, preimages
from .ridge_fit import RidgeOptions, fit_ridge
from .spectra import largest_entry_signs
from .targets import Sample, sample_weights

_MOST_CLASSES = 5000  # The score model's time grows with the cube of their number.
_MOST_RANKED = 5000  # Specimens that typicality is learnt from. More would only slow the fit.


def _canonical_axes(
    whitening: Floats, means: Floats, shares: Floats
) -> tuple[Floats, Floats, Floats]:
    """The map from scores to the n_classes − 1 canonical variates, the class means in those,
    and each variate's share of the variance between classes."""
    spread = np.sqrt(shares)[:, np.newaxis] * (means - shares @ means)
    _, singular, axes = np.linalg.svd(spread)
    rotation = axes[:-1].T
    rotation = rotation * largest_entry_signs(means @ rotation)
    between = np.square(singular[:-1] / singular[0])
    return whitening @ rotation, means @ rotation, between / between.sum()


@estimator
class ShapeDiscriminant(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, ChosenEquivalence
):
    """Classify shapes, and find the axes that separate the classes, with no tuning by hand.

    Class indicators are regressed on the shapes by kernel ridge. Linear discriminant analysis then
    runs on the exact leave-one-out predictions, so that the canonical variates and probabilities
    describe specimens that the model has not seen. For a shape that fits no class the probabilities
    fall to the priors; see `typicality`. New shapes may have NaN for missing landmarks.

    Parameters
    ----------
    n_components : int, optional
        How many canonical variates `transform` gives; by default all n_classes − 1. It does not
        affect predictions.
    alpha : float or "auto", default="auto"
        The ridge strength. "auto" picks the one with the least held-out Brier score.
    priors : array-like of shape (n_classes,), optional
        Positive weights in the order of ``classes_``; by default the training frequencies.
    %(ridge_tol)s
    %(n_centers)s
    random_state : int, Generator or None, default=0
        Seeds the subsample on which a large set is tuned, and the centres.
    %(kernel_parameters)s

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
    alpha_, gamma_ : float
        The values in use.
    allow_reflection_, size_weight_, orientation_weight_ : bool, float and float
        Likewise.
    means_ : ndarray of shape (n_classes, n_classes − 1)
        The canonical variates to expect of a new member of each class.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each variate's share of the variance between classes.
    held_out_variates_ : ndarray of shape (n, n_components)
        The variates of each training shape under a regression without it. Plot these:
        ``transform`` of the training shapes overstates how well the classes separate.
    held_out_indices_ : ndarray of int
        The specimens in ``held_out_variates_``: all, or a sample of 20,000.
    confidence_ : float
        A class at distance d has a probability proportional to prior·exp(−confidence·√(1 + d²)).
    typicality_ : dict or None
        The classes' mean shapes and covariances, and the held-out ``"distances"`` from them. None
        in a model from a file of format version 1.
    donors_ : ndarray of shape (n_donors, k, m) or None
        The training shapes from which missing landmarks are estimated, if not ``shapes_``.
    n_nearest_donors_, residual_share_ : int, float
        How many of them enter one estimate, and the factor on their residuals that vary it.

    Notes
    -----
    `gamma` defaults to "auto" here, which picks a multiple of "scale" together with alpha.
    `allow_reflection`, `size_weight` and `orientation_weight` may each be "auto" too. It stays at
    pure shape unless that clearly raises the held-out Brier score, by a ninth or more.
    """

    n_components: int | None = field(default=None, kw_only=False)
    priors: ArrayLike | None = None
    alpha: float | str = "auto"
    gamma: float | str = "auto"
    tol: float = 0.02
    n_centers: int | None = None
    random_state: Seed = 0

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}  # For metadata routing.

    def _class_priors(self, counts: Floats) -> Floats:
        weights = as_floats(counts if self.priors is None else self.priors, "priors")
        if weights.shape != counts.shape or not ((weights > 0) & (weights < 1e300)).all():
            raise ValueError(
                f"priors must be {len(counts)} positive numbers, one a class, got {self.priors!r}."
            )
        return weights / float(weights.sum())

    @fitting
    @serial_below(700)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to shapes X, (n, k, m), and labels y of any type.

        Specimens with the same value in `groups`, such as the leaves of one plant, are held out
        together, as are those that `find_replicates` relates. `sample_weight` says how much each
        specimen counts, in the default priors too; one of weight 0 is as good as absent.
        """
        stream = self._training_stream(X)
        weights = sample_weights(sample_weight, len(stream))
        self.classes_, labels = weighted_classes(y, weights)
        most = len(self.classes_) - 1
        if most >= _MOST_CLASSES:
            raise ValueError(f"y has {most + 1} classes, but the limit is {_MOST_CLASSES}.")
        wanted = most if self.n_components is None else self.n_components
        count = integer(wanted, "n_components", minimum=1, maximum=most)
        targets = Indicators(labels, self._threads, weights)
        self.priors_ = self._class_priors(targets.totals)
        _core.require_memory(80.0 * most * min(len(labels), 20_000), "The table of class scores")

        options, known = RidgeOptions.of(self), known_groups(X, len(stream), groups)
        ridge = fit_ridge(stream, targets, known, options, hold_out=True)
        solution, sample = ridge.solution, ridge.sample
        assert sample is not None
        self._keep_kernel(ridge.kernel)
        self.shapes_, self.alpha_ = ridge.centers, ridge.alpha

        predictions = (solution.fitted[:, np.newaxis], solution.held_out[:, np.newaxis])
        scores, (model,) = targets.score_models(sample, targets.totals)(*predictions)
        origin = targets.totals / targets.totals.sum()
        fitted = solution.fitted - origin
        whitening, means = (flat.reshape(most + 1, -1) for flat in (model.whitening, model.means))
        axes, self.means_, shares = _canonical_axes(whitening, means, origin)
        self.dual_coef_ = solution.coefficients @ axes
        self.intercept_ = (solution.intercept - origin) @ axes
        self.confidence_ = model.confidence
        self.explained_variance_ratio_ = shares[:count]
        held_out = scores[:, 0] @ axes
        self.held_out_variates_ = np.ascontiguousarray(held_out[:, :count])
        self.held_out_indices_ = sample.indices
        self.preimage_coef_, self.preimage_intercept_ = fit_preimages(
            sample.shapes, fitted @ axes[:, :count], self._equivalence, self._threads
        )
        self._keep_classes(sample, labels[sample.indices], held_out, options.random)
        return self

    def _keep_classes(
        self, sample: Sample, labels: Indices, held_out: Floats, random: np.random.Generator
    ) -> None:
        """Keep what the classes look like, for foreign shapes and for those with gaps."""
        classes = Indicators(labels, self._threads)
        rows = classes.draw(_MOST_RANKED, random)
        nearest = _core.closeness(held_out[rows], self.means_, self._threads).argmax(axis=1)
        folds = np.unique(sample.folds.groups[rows], return_inverse=True)[1]
        found = _core.fit_typicality(
            sample.shapes[rows], labels[rows], nearest, folds, self._equivalence, self._threads
        )
        self.typicality_: dict[str, Any] | None = vars(found)
        # Centres that are only some of the shapes lean toward the unusual ones.
        size, keeps_all = sample.shapes[0].size, len(self.shapes_) >= len(labels)
        self.donors_ = None if keeps_all else sample.shapes[classes.draw(donor_count(size), random)]
        self.n_nearest_donors_ = neighbor_count(size)
        self.residual_share_ = residual_share(len(labels), size)

    def _compile(self) -> _core.DiscriminantModel:
        return _core.DiscriminantModel(
            self.shapes_,
            self._fitted_kernel(),
            self.dual_coef_,
            self.intercept_,
            self.means_,
            self.priors_,
            self.confidence_,
            self.typicality_,
            self.donors_,
            self.n_nearest_donors_,
            self.residual_share_,
            self._threads,
        )

    @property
    def _n_features_out(self) -> int:
        return len(self.explained_variance_ratio_)

    @property
    def _predictor(self) -> _core.Predictor:
        self._require_fitted()
        return _core.discriminant_predictor(self._compiled)

    def _proba_and_typicality(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Both in one pass, which completes a shape with gaps only once."""
        both = self._predictor.probabilities_and_typicality
        table = self._by_blocks(lambda *block: np.column_stack(both(*block)), X)
        return table[:, :-1], table[:, -1]

    def transform(self, X: ArrayLike) -> Floats:
        """The canonical variates, (n, n_components), whose average within-class variance is 1."""
        return self._by_blocks(
            lambda *block: self._compiled.variates(*block)[:, : self._n_features_out], X
        )

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The shapes to expect for scores X: (n, k, m), or (k, m) for a single row of scores.

        They are centred and face one way. They have unit size, unless `size_weight` is above 0.
        """
        self._require_fitted()
        return preimages(
            X, self.preimage_coef_, self.preimage_intercept_, self.n_dim_, self._threads
        )

    def decision_function(self, X: ArrayLike) -> Floats:
        """Log-probabilities up to a constant; for two classes, the log-odds of the second."""
        scores = self._by_blocks(self._predictor.scores, X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, (n, n_classes)."""
        return self._by_blocks(self._predictor.probabilities, X)

    def predict(self, X: ArrayLike) -> Labels:
        """The most probable class. A foreign shape gets one too; see `typicality`."""
        winners: Indices = self._by_blocks(self._predictor.labels, X)
        return self.classes_[winners]

    def typicality(self, X: ArrayLike) -> Floats:
        """For each shape, the p-value of its being a member of the nearest class, (n,).

        About 5% of genuine new specimens are below 0.05. Below 0.01, `predict_proba` falls toward
        the priors, as far as it can without changing the label.

        Raises
        ------
        ValueError
            If the model is from a file of format version 1, and so must be fitted again.
        """
        return self._by_blocks(self._predictor.typicality, X)
