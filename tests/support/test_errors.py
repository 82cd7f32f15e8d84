import pickle

import numpy as np
import pytest

import kendall_ext as ke
from helpers import reference as ref


def test_an_error_about_a_specimen_has_fields_and_survives_pickling():
    X = ref.random_shapes(0, 9, 5, 2)
    Y = X.copy()
    Y[7, 3, 1] = np.nan
    with pytest.raises(ke.SpecimenError) as caught:
        ke.pairwise_distances(X, Y)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.argument, error.index, error.reason) == ("Y", 7, "has NaN at landmark 3.")
    assert str(error) == "Y: specimen 7 has NaN at landmark 3."
