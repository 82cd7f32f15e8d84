"""Support vector classification."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.labels import Labels, encode_labels
from .._geometry.replicates import known_groups, relate
from .._support.arrays import Floats, Indices
from .._support.parameters import choice, flag, number
from .._support.progress import task
from .base import SolverEstimator, sample_weights
from .typicality import learn_typicality, ranked_specimens


def best_classes(scores: Floats) -> Indices:
    """The class that each row of scores picks. A single column favours class 1."""
    picked: Indices = np.argmax(scores, axis=-1)
    return picked if scores.shape[-1] > 1 else (scores[..., 0] > 0).astype(np.intp)


class _Predictors(NamedTuple):
    """One machine, with the scores of either ``decision_function_shape``."""

    by_class: _core.Predictor
    by_pair: _core.Predictor


@estimator
class OneVsOneClassifier(ClassifierMixin, SolverEstimator):
    """What `ShapeSVC` and `ShapeSVCCV` share: everything but the choice of gamma and C."""

    class_weight: Mapping[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    with_typicality: bool = False

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}  # For metadata routing.

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Indices]:
        self._by_pair()
        flag(self.with_typicality, "with_typicality")
        shapes = self._training_shapes(X)
        self.classes_, labels = encode_labels(y, len(shapes))
        return shapes, labels

    def _by_pair(self) -> bool:
        layout = choice(self.decision_function_shape, "decision_function_shape", ("ovr", "ovo"))
        return layout == "ovo"

    def _options(self, gamma: float | str, C: float) -> _core.SvcOptions:
        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        factors = [] if balanced or self.class_weight is None else self._class_factors()
        kernel = self._kernel(gamma)
        return _core.SvcOptions(kernel, number(C, "C"), factors, balanced, self._solver())

    def _class_factors(self) -> list[float]:
        if not isinstance(self.class_weight, Mapping):
            raise ValueError(
                f"class_weight must be None, 'balanced' or a dict, got {self.class_weight!r}."
            )
        classes = self.classes_.tolist()
        unknown = [label for label in self.class_weight if label not in classes]
        # A fold may lack a class, so spare keys are an error only if they look like a slip.
        if unknown and any(label not in self.class_weight for label in classes):
            raise ValueError(f"class_weight names {unknown}, but the classes are {classes}.")
        return [number(self.class_weight.get(label, 1), "class_weight") for label in classes]

    def _solve(
        self, shapes: Floats, labels: Indices, options: _core.SvcOptions, weights: Floats | None
    ) -> None:
        n_classes = len(self.classes_)
        with task("Fitting", self.verbose):
            fit = _core.fit_svc(shapes, labels, n_classes, options, weights, self._threads)
        parameters, reports = fit.parameters, fit.reports
        self._keep_kernel(parameters.kernel)
        self.support_ = fit.support
        self.support_vectors_ = shapes[self.support_]
        self.n_support_ = parameters.n_support
        self.dual_coef_ = parameters.coefficients.reshape(-1, n_classes - 1).T
        self.intercept_ = parameters.intercept
        self.class_weight_ = fit.class_weight
        self.n_iter_ = np.array([report.n_iter for report in reports])
        self.gap_ = np.array([report.gap for report in reports])
        self._warn_unless_converged(reports)

    def _keep_typicality(
        self, shapes: Floats, labels: Indices, related: Indices, weights: Floats | None
    ) -> None:
        rows, machine = ranked_specimens(labels, weights), self._compile().by_class
        self.typicality_ = learn_typicality(
            shapes[rows], labels[rows], related[rows], machine, self._equivalence, self._threads
        )

    def _held_out_scores(
        self,
        shapes: Floats,
        labels: Indices,
        options: _core.SvcOptions,
        *,
        folds: Sequence[tuple[Indices, Indices]] | None = None,
        gammas: Sequence[float] = (),
        Cs: Sequence[float] = (),
        weights: Floats | None = None,
    ) -> Floats:
        """Scores (candidates, held-out specimens, classes or 1). Without folds, leave-one-out."""
        n_classes = len(self.classes_)
        counts = np.bincount(labels)
        if folds is None and n_classes == 2 and counts.min() == 1:
            raise ValueError(
                f"Class {self.classes_[counts.argmin()]} has only one specimen, so holding it out "
                "leaves only one class; a classifier needs two."
            )
        with task("Cross-validating", self.verbose):
            held_out = _core.held_out_svc(
                shapes,
                labels,
                n_classes,
                folds,
                gammas,
                Cs,
                options,
                weights,
                self._threads,
            )
        self._warn_unless_converged([held_out.report])
        n_candidates = max(len(gammas), 1) * max(len(Cs), 1)
        return held_out.scores.reshape(n_candidates, -1, 1 if n_classes == 2 else n_classes)

    def _compile(self) -> _Predictors:
        parameters = _core.SvcParameters(
            self._fitted_kernel(), self.n_support_, self.dual_coef_.T, self.intercept_
        )
        model = _core.SvcModel(self.support_vectors_, parameters, self._threads)
        by_class = _core.svc_predictor(model, by_pair=False)
        if hasattr(self, "typicality_"):
            layout = self.n_landmarks_, self.n_dim_
            classes = _core.Typicality(*layout, self.typicality_, self._equivalence)
            by_class = _core.with_typicality(by_class, classes)
        return _Predictors(by_class, _core.svc_predictor(model, by_pair=True))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Scores in scikit-learn's conventions.

        With two classes, (n,): positive for ``classes_[1]``. Otherwise (n, n_classes): votes, with
        ties broken by the summed decisions. With ``decision_function_shape="ovo"``, (n, n_pairs):
        positive for the first class of each pair.
        """
        shapes = self._new_shapes(X)
        predictor = self._compiled.by_pair if self._by_pair() else self._compiled.by_class
        scores: Floats = predictor.scores(shapes, self._threads)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Labels:
        """The class with the largest score. A single (k, m) shape gives an array of one."""
        shapes = self._new_shapes(X)
        winners: Indices = self._compiled.by_class.labels(shapes, self._threads)
        return self.classes_[winners]

    def typicality(self, X: ArrayLike) -> Floats:
        """For each shape, the p-value of its being a member of the predicted class, (n,).

        About 5% of genuine new specimens are below 0.05. It needs ``with_typicality=True``.
        """
        shapes = self._new_shapes(X)
        p_values: Floats = self._compiled.by_class.typicality(shapes, self._threads)
        return p_values


@estimator
class ShapeSVC(OneVsOneClassifier):
    """A support vector classifier on shapes, one-vs-one for up to 1,000 classes.

    For probabilities, wrap it in scikit-learn's ``CalibratedClassifierCV``.

    Parameters
    ----------
    C : float, default=10
        The cost of a margin violation, as in LIBSVM.
    class_weight : dict, "balanced" or None
        Factors on C by label. "balanced" is n / (n_classes · class size).
    decision_function_shape : {"ovr", "ovo"}
    with_typicality : bool, default=False
        Whether `fit` also learns what the classes look like, for `typicality`. That takes longer,
        and changes no label or score.
    %(solver_parameters)s
    %(kernel_parameters)s

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    support_, support_vectors_, n_support_, dual_coef_, intercept_, class_weight_
        As in scikit-learn's ``SVC``. The support vectors are raw (k, m) configurations.
    gamma_ : float or None
        The gamma in use.
    n_iter_, gap_ : ndarray of shape (n_pairs,)
        The solver's steps and final KKT gap for each class pair.
    typicality_ : dict
        With `with_typicality`: as in `ShapeDiscriminant`.
    """

    C: float = field(default=10.0, kw_only=False)
    gamma: float | str = "scale"

    @fitting
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to shapes X, (n, k, m), with labels y of any type.

        `sample_weight` multiplies each specimen's C. A specimen of weight 0 takes no part but
        keeps its index, and its class stays in ``classes_``. `groups` counts only for
        `with_typicality`: specimens with the same value are held out together, as are those that
        `find_replicates` relates.
        """
        shapes, labels = self._training_data(X, y)
        weights = sample_weights(sample_weight, len(shapes))
        self._solve(shapes, labels, self._options(self.gamma, self.C), weights)
        if self.with_typicality:
            known = known_groups(X, len(shapes), groups)
            related = relate(shapes, known, labels, self._equivalence, self._threads).codes
            self._keep_typicality(shapes, labels, related, weights)
        return self

    def _leave_one_out(self, X: ArrayLike, y: ArrayLike) -> Labels:
        shapes, labels = self._training_data(X, y)
        scores = self._held_out_scores(shapes, labels, self._options(self.gamma, self.C))
        return self.classes_[best_classes(scores[0])]
