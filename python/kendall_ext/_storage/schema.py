"""What a model file of the current format version holds for each estimator.

These names belong to the format, not to the classes: to rename an attribute, give its field an
`attribute`. Any other change needs a new format version, and a step in migrations.py.
"""

from .fields import COUNT, DICT, ESTIMATOR, FLAG, NUMBER, Schema, floats, integers, labels, length

_MEAN = ESTIMATOR | Schema("tol max_iter", {"mean_": floats("k", "m"), "n_iter_": COUNT})
_CLASSES = Schema("", {"classes_": labels("c")})
_KERNEL = ESTIMATOR | Schema(
    "kernel degree coef0 size_weight",
    {"gamma_": NUMBER.or_none(), "kernel_divisor_": NUMBER.or_none()},
)
_MACHINE = _KERNEL | Schema(
    "tol max_iter cache_size verbose",
    {"support_": integers("support"), "support_vectors_": floats("support", "k", "m")},
)
_ONE_VS_ONE = _MACHINE | _CLASSES | Schema(
    "class_weight decision_function_shape",
    {
        "n_support_": integers("c"),
        "dual_coef_": floats("c-1", "support"),
        "intercept_": floats("class pairs"),
        "class_weight_": floats("c"),
        "n_iter_": integers("class pairs"),
        "gap_": floats("class pairs"),
    },
)
_SINGLE_OUTPUT = _MACHINE | Schema(
    "gamma",
    {"dual_coef_": floats("1", "support"), "intercept_": floats("1"), "n_iter_": COUNT, "gap_": NUMBER},
)
_EXPANSION = _KERNEL | Schema(
    "gamma random_state",
    {
        "shapes_": floats("centers", "k", "m"),
        "dual_coef_": floats("centers", "outputs"),
        "intercept_": floats("outputs"),
    },
)
_RIDGE = _EXPANSION | Schema("alpha n_centers", {"alpha_": NUMBER})
_COMPONENTS = Schema(
    "n_components",
    {
        "explained_variance_ratio_": floats("components"),
        "preimage_coef_": floats("components", "km+1"),
        "preimage_intercept_": floats("km+1"),
    },
)

SCHEMAS = {
    "GPA": _MEAN | Schema("scale", {}),
    "TangentSpace": _MEAN,
    "PGA": _MEAN | Schema(
        "n_components method",
        {
            "n_components_": length("components"),
            "components_": floats("components", "k", "m"),
            "explained_variance_": floats("components"),
            "explained_variance_ratio_": floats("components"),
        },
    ),
    "GeodesicRegression": ESTIMATOR | Schema(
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
    "LandmarkImputer": ESTIMATOR | Schema("", {"mean_": floats("k", "m"), "n_complete_": COUNT}),
    "ShapeSVC": _ONE_VS_ONE | Schema("C gamma", {}),
    "ShapeSVCCV": _ONE_VS_ONE | Schema(
        "Cs gammas cv scoring",
        {"cv_results_": DICT, "best_index_": COUNT, "best_score_": NUMBER, "best_params_": DICT},
    ),
    "ShapeSVR": _SINGLE_OUTPUT | Schema("C epsilon", {"C_": NUMBER, "epsilon_": NUMBER}),
    "ShapeOneClassSVM": _SINGLE_OUTPUT | Schema("nu", {"offset_": floats("1")}),
    "ShapeKNeighborsClassifier": ESTIMATOR | _CLASSES | Schema(
        "n_neighbors metric weights", {"shapes_": floats("n", "k", "m"), "labels_": integers("n")}
    ),
    "ShapeDiscriminant": _RIDGE | _CLASSES | _COMPONENTS | Schema(
        "priors",
        {
            "priors_": floats("c"),
            "means_": floats("c", "outputs"),
            "confidence_": NUMBER,
            "held_out_variates_": floats("held out", "components"),
            "held_out_indices_": integers("held out"),
        },
    ),
    "ShapeKernelRidge": _RIDGE | Schema("fit_intercept", {"flat_output_": FLAG}),
    "ShapeKernelPCA": _EXPANSION | _COMPONENTS | Schema(
        "eigen_solver n_centers",
        {"eigenvalues_": floats("components"), "explained_variance_": floats("components")},
    ),
    "ShapeKernelKMeans": _EXPANSION | Schema(
        "n_clusters n_init max_iter n_centers",
        {
            "labels_": integers("n"),
            "cluster_centers_": floats("outputs", "k", "m"),
            "inertia_": NUMBER,
            "n_iter_": length("steps"),
            "inertia_path_": floats("steps"),
        },
    ),
    "ShapeNystroem": _EXPANSION | Schema("n_components", {"component_indices_": integers("centers")}),
}
