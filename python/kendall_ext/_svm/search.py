"""Support vector classification with gamma and C chosen by cross-validation."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.model_selection import LeaveOneOut, StratifiedGroupKFold, check_cv

from .. import _core
from .._estimator.base import estimator, fitting
from .._estimator.folds import Folds, require_testable_classes, stratified_folds
from .._estimator.labels import Labels
from .._geometry.replicates import groups_with_company, known_groups, relate
from .._support.arrays import Floats, Indices, as_floats
from .base import sample_weights
from .classifier import OneVsOneClassifier, best_classes

_GAMMA_FACTORS = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0)
_PENALTIES = (0.1, 1.0, 10.0, 100.0, 1000.0)


class _Recorded(ClassifierMixin, BaseEstimator):
    """Shows held-out scores to a scikit-learn scorer as if a classifier had just given them."""

    def __init__(self, classes: Labels, scores: Floats) -> None:
        self.classes_ = self.classes = classes
        self.scores = scores

    def decision_function(self, X: object) -> Floats:
        return self.scores[:, 0] if self.scores.shape[1] == 1 else self.scores

    def predict(self, X: object) -> Labels:
        return self.classes_[best_classes(self.scores)]


def _grid_values(values: ArrayLike, name: str) -> list[float]:
    grid = as_floats(values, name)
    if grid.ndim != 1 or grid.size == 0 or not (np.isfinite(grid) & (grid > 0)).all():
        raise ValueError(f"{name} must be a list of finite numbers above 0, got {values!r}.")
    return [float(value) for value in grid]


@estimator
class ShapeSVCCV(OneVsOneClassifier):
    """A `ShapeSVC` that picks gamma and C by cross-validation, then refits on all the shapes.

    Distances are shared across the grid, and each C starts from the solution for the one below.
    Of equally good candidates the first wins, which on the default grid is the smoothest.
    ``best_score_`` is optimistic, as any tuning score is: for an honest figure, cross-validate
    this estimator as a whole.

    Parameters
    ----------
    Cs : list of float, default=(0.1, 1, 10, 100, 1000)
    gammas : list of float, optional
        By default 1/64, 1/16, 1/4, 1 and 4 times "scale". The linear and polynomial kernels have
        no gamma, and search only C.
    cv : int, splitter, iterable of (train, test), or "loo", default=5
        An integer means stratified folds, which keep together the specimens that
        `find_replicates` relates, given the ``groups`` of `fit`.
        "loo" or ``LeaveOneOut()`` uses the shortcuts of `leave_one_out`, and scores all held-out
        predictions as one split.
    scoring : str or scorer, default="accuracy"
        Any scikit-learn scorer that needs only ``predict`` or ``decision_function``.
    class_weight, decision_function_shape, with_typicality
        As in `ShapeSVC`.
    %(solver_parameters)s
    %(kernel_family_parameters)s

    Attributes
    ----------
    cv_results_ : dict
        As in ``GridSearchCV``: ``params``, ``param_C``, ``param_gamma``, ``split0_test_score``…,
        ``mean_test_score``, ``std_test_score`` and ``rank_test_score``.
    best_params_, best_score_, best_index_
        The winner. All attributes of the refitted `ShapeSVC` are here too.
    """

    Cs: ArrayLike = _PENALTIES
    gammas: ArrayLike | None = None
    cv: Any = 5
    scoring: str | Callable[..., float] = "accuracy"

    @fitting
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search and refit. `groups` goes to the splitter; weights count in fits and scores."""
        shapes, labels = self._training_data(X, y)
        weights = sample_weights(sample_weight, len(shapes))
        scorer = None if self.scoring in (None, "accuracy") else get_scorer(self.scoring)
        Cs, gammas = _grid_values(self.Cs, "Cs"), self._gammas(shapes, weights)
        known = known_groups(X, len(shapes), groups)
        related = relate(shapes, known, labels, self._equivalence, self._threads).codes
        folds = self._folds(shapes, labels, groups, related)
        options = self._options("scale", Cs[0])
        held_out = partial(
            self._held_out_scores, shapes, labels, options, gammas=gammas, Cs=Cs, weights=weights
        )
        scores = held_out(folds=folds)
        if folds is None and (sets := groups_with_company(related)):
            everyone = np.arange(len(shapes))
            scores[:, np.concatenate(sets)] = held_out(
                folds=[(np.delete(everyone, members), members) for members in sets]
            )

        tests = [np.arange(len(shapes))] if folds is None else [test for _, test in folds]
        by_fold = np.split(scores, np.cumsum([len(test) for test in tests[:-1]], dtype=int), axis=1)
        table = np.array(
            [
                self._grades(scorer, fold, labels[test], None if weights is None else weights[test])
                for fold, test in zip(by_fold, tests, strict=True)
            ]
        )
        grid = {"C": Cs, "gamma": gammas} if gammas else {"C": Cs}
        self._keep_results(
            [dict(zip(grid, at, strict=True)) for at in product(*grid.values())], table
        )
        best = self._options(self.best_params_.get("gamma", "scale"), self.best_params_["C"])
        self._solve(shapes, labels, best, weights)
        if self.with_typicality:
            self._keep_typicality(shapes, labels, related, weights)
        return self

    def _gammas(self, shapes: Floats, weights: Floats | None) -> list[float]:
        if self.kernel in ("linear", "polynomial"):
            return []
        if self.gammas is not None:
            return _grid_values(self.gammas, "gammas")
        if weights is not None and (weights > 0).any():
            _core.centroid_size(shapes, self._threads)  # So that errors give the original index.
            shapes = shapes[weights > 0]
        scale = _core.fit_kernel(shapes, self._kernel("scale"), self._threads).gamma
        assert scale is not None
        return [scale * factor for factor in _GAMMA_FACTORS]

    def _folds(
        self, shapes: Floats, labels: Indices, groups: ArrayLike | None, related: Indices
    ) -> Folds | None:
        """The folds, or None for leave-one-out."""
        if isinstance(self.cv, LeaveOneOut) or (isinstance(self.cv, str) and self.cv == "loo"):
            return None
        specimens = np.arange(len(shapes))
        try:
            splitter = check_cv(self.cv, labels, classifier=True)
            is_count = self.cv is None or isinstance(self.cv, int | np.integer)
            n_groups = int(related.max()) + 1
            if not is_count or n_groups == len(shapes):
                with warnings.catch_warnings():
                    if n_groups == len(shapes):  # Then nothing is lost if a splitter ignores them.
                        warnings.filterwarnings("ignore", "The groups parameter is ignored")
                    splits = splitter.split(shapes, labels, groups)
            elif groups is None:
                splits = stratified_folds(labels, related, splitter.get_n_splits(), shuffle=False)
            else:
                count = max(2, min(splitter.get_n_splits(), n_groups))
                splits = StratifiedGroupKFold(count).split(shapes, labels, related)
            folds = [(specimens[train], specimens[test]) for train, test in splits]
        except IndexError as error:
            raise ValueError(f"cv gave indices that do not fit X: {error}") from error
        except ValueError as error:
            raise ValueError(f"cv cannot split these {len(shapes)} specimens: {error}") from error
        for number, (train, _) in enumerate(folds):
            if len(train) and np.ptp(labels[train]) == 0:
                raise ValueError(
                    f"cv: fold {number} trains on only one class, "
                    f"{self.classes_[labels[train[0]]]}. Another class needs specimens, or groups, "
                    "in at least two folds."
                )
        require_testable_classes(labels, folds)
        return folds

    def _grades(
        self,
        scorer: Callable[..., float] | None,
        scores: Floats,
        labels: Indices,
        weights: Floats | None,
    ) -> Floats:
        """Each candidate's score on one fold, or NaN if the fold has no weight."""
        if weights is not None and not weights.any():
            return np.full(len(scores), np.nan)
        if scorer is None:
            accuracy: Floats = np.average(best_classes(scores) == labels, axis=1, weights=weights)
            return accuracy
        extra = {} if weights is None else {"sample_weight": weights}
        truth = self.classes_[labels]
        return np.array([scorer(_Recorded(self.classes_, s), None, truth, **extra) for s in scores])

    def _keep_results(self, candidates: list[dict[str, float]], table: Floats) -> None:
        """Record a table of scores, (folds, candidates)."""
        scored = table[~np.isnan(table).all(axis=1)]
        if len(scored) == 0 or np.isnan(scored).any():
            raise ValueError(f"scoring={self.scoring!r} gave NaN on the held-out specimens.")
        mean = scored.mean(axis=0)
        # Sums of the same scores in another order must still tie.
        ranks = 1 + (mean[np.newaxis] > mean[:, np.newaxis] + 1e-12).sum(axis=1)
        self.cv_results_: dict[str, Any] = {
            "params": candidates,
            **{f"param_{name}": np.array([c[name] for c in candidates]) for name in candidates[0]},
            **{f"split{i}_test_score": row for i, row in enumerate(table)},
            "mean_test_score": mean,
            "std_test_score": scored.std(axis=0),
            "rank_test_score": ranks,
        }
        self.best_index_ = int(np.argmin(ranks))
        self.best_score_ = float(mean[self.best_index_])
        self.best_params_ = candidates[self.best_index_]
