"""The stored estimators of _kernel_methods."""

from ..fields import (
    CLASSES,
    COUNT,
    DICT,
    ESTIMATOR,
    FLAG,
    KERNEL,
    NUMBER,
    Schema,
    floats,
    integers,
    length,
)

_EXPANSION = KERNEL | Schema(
    "gamma random_state",
    {
        "shapes_": floats("centers", "k", "m"),
        "dual_coef_": floats("centers", "outputs"),
        "intercept_": floats("outputs"),
    },
)
_RIDGE = _EXPANSION | Schema("alpha tol n_centers", {"alpha_": NUMBER})
_COMPONENTS = Schema(
    "n_components",
    {
        "explained_variance_ratio_": floats("components"),
        "preimage_coef_": floats("components", "km+1"),
        "preimage_intercept_": floats("km+1"),
    },
)


SCHEMAS = {
    "ShapeKNeighborsClassifier": ESTIMATOR
    | CLASSES
    | Schema(
        "n_neighbors metric weights", {"shapes_": floats("n", "k", "m"), "labels_": integers("n")}
    ),
    "ShapeDiscriminant": _RIDGE
    | CLASSES
    | _COMPONENTS
    | Schema(
        "priors",
        {
            "priors_": floats("c"),
            "means_": floats("c", "outputs"),
            "confidence_": NUMBER,
            "allow_reflection_": FLAG,
            "size_weight_": NUMBER,
            "orientation_weight_": NUMBER,
            "held_out_variates_": floats("held out", "components"),
            "held_out_indices_": integers("held out"),
            "typicality_": DICT.or_none(),  # The core checks its arrays.
            "donors_": floats("donors", "k", "m").or_none(),
            "n_nearest_donors_": COUNT,
            "residual_share_": NUMBER,
        },
    ),
    "ShapeKernelRidge": _RIDGE | Schema("fit_intercept", {"flat_output_": FLAG}),
    "ShapeKernelPCA": _EXPANSION
    | _COMPONENTS
    | Schema(
        "eigen_solver tol n_centers",
        {"eigenvalues_": floats("components"), "explained_variance_": floats("components")},
    ),
    "ShapeKernelKMeans": _EXPANSION
    | Schema(
        "n_clusters n_init max_iter tol n_centers",
        {
            "labels_": integers("n"),
            "cluster_centers_": floats("outputs", "k", "m"),
            "inertia_": NUMBER,
            "n_iter_": length("steps"),
            "inertia_path_": floats("steps"),
        },
    ),
    "ShapeNystroem": _EXPANSION
    | Schema("n_components", {"component_indices_": integers("centers")}),
}
