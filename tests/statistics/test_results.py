import pickle

import numpy as np
import pandas as pd
import pytest

from kendall_ext._statistics.results import Table


def test_a_table_prints_and_goes_into_pandas():
    table = Table({"term": ["sex", "Residuals"], "df": [1, 18], "f": [2.5, np.nan]})
    assert str(table).splitlines() == ["term       df    f", "sex         1  2.5", "Residuals  18"]
    assert pd.DataFrame(table)["df"].tolist() == [1, 18]
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="same length"):
        Table({"a": [1], "b": [1, 2]})
