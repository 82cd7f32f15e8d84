import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from helpers.linear import indicators
from helpers.reference import log_sizes, reposed
from helpers.simulation import Study


def growing(size_gap):
    """Two classes that share one slope."""
    study, y = Study(0, 8), np.arange(80) % 2
    size = study.rng.normal(size=80) + size_gap * y
    noise = study.noise(80) + 0.7 * study.noise(2)[y] + 3 * size[:, None, None] * study.noise(1)
    X = ke.preshape(study.shapes(noise)) * np.exp(0.1 * size)[:, None, None]
    return reposed(X, resize=False), y


@pytest.mark.parametrize("within_groups", [False, True])
def test_it_removes_the_least_squares_slope(within_groups):
    X, y = growing(2)
    space, size = ke.TangentSpace().fit(X), log_sizes(X)
    logs = space.transform(X)
    columns = np.c_[size, indicators(y * within_groups)]
    slope = np.linalg.lstsq(columns, logs, rcond=None)[0][0]
    model = ke.AllometryCorrection(within_groups=within_groups).fit(X, y)
    expected = logs - np.outer(size - size.mean(), slope)
    assert_allclose(space.transform(model.transform(X)), expected, atol=1e-10)
    assert_allclose(
        model.transform(reposed(X[5:6], resize=False)), model.transform(X)[5:6], atol=1e-10
    )
    fit = ke.shape_anova(X, "log_size + C(y)" if within_groups else "log_size", {"y": y})
    assert_allclose(fit.adjusted("log_size"), model.transform(X), atol=1e-10)


def test_it_helps_a_classifier_in_a_pipeline():
    X, y = growing(0)
    plain = ke.ShapeKNeighborsClassifier()
    corrected = make_pipeline(ke.AllometryCorrection(within_groups=True), plain)
    assert cross_val_score(corrected, X, y).mean() > cross_val_score(plain, X, y).mean() + 0.05


def test_it_is_saved_and_cloned(tmp_path):
    X, y = growing(1)
    model = ke.AllometryCorrection(within_groups=True).fit(X, y)
    ke.save(model, tmp_path / "model")
    for other in (ke.load(tmp_path / "model"), clone(model).fit(X, y)):
        assert_array_equal(other.transform(X), model.transform(X))


def test_bad_input_is_named():
    X, y = growing(1)
    for shapes, labels, message in [
        (ke.preshape(X), y, "in X all have one size"),
        (ke.preshape(X) * (1 + y)[:, None, None], y, "each class in y all have one size"),
        (X, None, "requires y"),
    ]:
        with pytest.raises(ValueError, match=message):
            ke.AllometryCorrection(within_groups=True).fit(shapes, labels)
