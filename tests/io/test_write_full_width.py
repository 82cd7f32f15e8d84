"""The full-width signs start formulas as the plain ones do."""

import numpy as np
import pytest

import kendall_ext as ke


@pytest.mark.parametrize("sign", "＝＋－＠")
def test_full_width_signs_are_guarded_and_read_back(tmp_path, sign):
    path, text = tmp_path / "a.csv", f"{sign}A1"
    ke.io.write_table(path, {text: [text, f"\u3000{text}"]})
    assert path.read_text("utf-8-sig") == f"'{text}\n'{text}\n'\u3000{text}\n"
    ke.write_landmarks(path, np.ones((2, 2, 2)), [text, f"'{text}"], table={text: [text, "b"]})
    assert path.read_text("utf-8-sig").count(f"'{text}") == 4
    data = ke.read_landmarks(path)
    assert (data.ids.tolist(), data.table[text].tolist()) == ([text, f"'{text}"], [text, "b"])
