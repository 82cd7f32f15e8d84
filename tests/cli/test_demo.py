import re
import subprocess
import sys

import kendall_ext as ke


def test_the_demo_prints_scores_and_the_machine(tmp_path):
    output = subprocess.check_output(
        [sys.executable, "-m", "kendall_ext", "demo"], cwd=tmp_path, text=True
    )
    assert f"instruction set {ke.instruction_set()}, {ke.available_threads()} thread" in output
    rows = re.findall(
        r"^  (SVM|k-NN)\b.*?(?: +(\d+\.\d)%)(?: +\d+\.\d%){3} +[\d.]+% to [\d.]+%$",
        output,
        re.MULTILINE,
    )
    assert [model for model, _ in rows] == ["SVM", "SVM", "k-NN"] * 2
    assert rows[2][1] == "66.7"  # 12 of the 18 macaques.
    assert rows[4][1] == "100.0"
