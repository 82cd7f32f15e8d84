"""The stored estimators of _svm."""

from ..fields import CLASSES, COUNT, DICT, KERNEL, NUMBER, Schema, floats, integers

_MACHINE = KERNEL | Schema(
    "tol max_iter cache_size verbose",
    {"support_": integers("support"), "support_vectors_": floats("support", "k", "m")},
)
_ONE_VS_ONE = (
    _MACHINE
    | CLASSES
    | Schema(
        "class_weight decision_function_shape with_typicality",
        {
            "n_support_": integers("c"),
            "dual_coef_": floats("c-1", "support"),
            "intercept_": floats("class pairs"),
            "class_weight_": floats("c"),
            "n_iter_": integers("class pairs"),
            "gap_": floats("class pairs"),
            "typicality_": DICT.optional(),  # The core checks its arrays.
        },
    )
)
_SINGLE_OUTPUT = _MACHINE | Schema(
    "gamma",
    {
        "dual_coef_": floats("1", "support"),
        "intercept_": floats("1"),
        "n_iter_": COUNT,
        "gap_": NUMBER,
    },
)

SCHEMAS = {
    "ShapeSVC": _ONE_VS_ONE | Schema("C gamma", {}),
    "ShapeSVCCV": _ONE_VS_ONE
    | Schema(
        "Cs gammas cv scoring",
        {"cv_results_": DICT, "best_index_": COUNT, "best_score_": NUMBER, "best_params_": DICT},
    ),
    "ShapeSVR": _SINGLE_OUTPUT | Schema("C epsilon", {"C_": NUMBER, "epsilon_": NUMBER}),
    "ShapeOneClassSVM": _SINGLE_OUTPUT | Schema("nu", {"offset_": floats("1")}),
}
