"""The stored estimators of _statistics."""

from ..fields import COUNT, ESTIMATOR, NUMBER, Schema, floats, length

_MEAN = ESTIMATOR | Schema("tol max_iter", {"mean_": floats("k", "m"), "n_iter_": COUNT})

SCHEMAS = {
    "GPA": _MEAN | Schema("scale", {}),
    "TangentSpace": _MEAN,
    "PGA": _MEAN
    | Schema(
        "n_components method",
        {
            "n_components_": length("components"),
            "components_": floats("components", "k", "m"),
            "explained_variance_": floats("components"),
            "explained_variance_ratio_": floats("components"),
        },
    ),
    "AllometryCorrection": ESTIMATOR
    | Schema(
        "within_groups",
        {
            "mean_": floats("k", "m"),
            "coef_": floats("k", "m"),
            "mean_log_size_": NUMBER,
            "size_range_": floats("2"),
        },
    ),
    "GeodesicRegression": ESTIMATOR
    | Schema(
        "n_permutations random_state tol max_iter",
        {
            "intercept_": floats("k", "m"),
            "coef_": floats("features", "k", "m"),
            "covariate_mean_": floats("features"),
            "r2_": NUMBER,
            "pvalue_": NUMBER.or_none(),
            "n_iter_": COUNT,
            "residuals_": floats("n", "k", "m"),
        },
    ),
}
