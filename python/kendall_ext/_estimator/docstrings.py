"""The descriptions of parameters that several estimators share."""

_SHAPE = """allow_reflection : bool, default=False
        Whether mirror images are one shape.
    n_dim : int, optional
        The number of dimensions m. With it, X may also be flat rows x1, y1, z1, x2, ….
    n_jobs : int, optional
        The number of threads; None uses all cores."""

_KERNEL_FAMILY = f"""kernel : {{"gaussian", "laplacian", "linear", "polynomial"}}
        See `kernel_matrix`. The last two are divided by their variance on the training set.
    degree, coef0 : int and float, default=3 and 1.0
        The polynomial kernel is (⟨ρ,ρ′⟩ + coef0)^degree.
    size_weight : float, default=0.0
        Adds size_weight·(Δ log centroid size)² to D² in the gaussian and laplacian kernels.
    orientation_weight : float, default=0.0
        Adds orientation_weight·‖Z − W‖² to D² there, for the preshapes Z and W as they lie.
    up : int, optional
        The vertical axis, from 0. Only that coordinate then counts in the orientation term, so
        that turning about the vertical still does not matter.
    {_SHAPE}"""

_KERNEL = f"""gamma : float or "scale", default="scale"
        "scale" is 1/mean D² over the training pairs (laplacian: its square root).
    {_KERNEL_FAMILY}"""

_SOLVER = """tol : float, default=1e-3
        The solver stops when the most violating pair's KKT gap is below this, as in LIBSVM.
    max_iter : int, optional
        The most solver steps for one problem; None or −1 means max(10⁷, 100n). Running out gives
        a ``ConvergenceWarning``.
    cache_size : float, default=1024
        The most MB of kernel values to keep, over all threads.
    verbose : bool, default=False
        Whether to show a progress bar."""

_LOW_RANK = """n_centers : int, optional
        The most training shapes in whose span to work, whether or not they meet `tol`. By default
        up to 12,288 shapes are fitted exactly if they need more than a third of them, and beyond
        that the limit falls from 4,096 to 1,024 at 200,000 shapes."""

_RIDGE_TOL = """tol : float, default=0.02
        Above 2,000 shapes, the fit works in the span of as few of them as leave out a variance of
        at most tol·alpha. 0 gives the exact fit, or uses all of `n_centers`."""

_COMPONENTS_TOL = """tol : float, default=0.02
        Above 12,000 shapes, the fit works in the span of as few of them as give the leading
        variances to about this share. 0 gives the exact fit, or uses all of `n_centers`."""

PARAMETERS = {
    "n_centers": _LOW_RANK,
    "ridge_tol": _RIDGE_TOL,
    "components_tol": _COMPONENTS_TOL,
    "shape_parameters": _SHAPE,
    "kernel_family_parameters": _KERNEL_FAMILY,
    "kernel_parameters": _KERNEL,
    "solver_parameters": _SOLVER,
}
