"""Imports and includes run one way, as docs/architecture.md shows."""

import ast
import re

from helpers.paths import ROOT

# Each folder may use only those before it.
PYTHON = """_core _support _estimator _geometry datasets io _screening _statistics _morphometrics
    _kernel_methods _svm _clips _selection _storage distributed plot cli""".split()  # noqa: SIM905
CPP = """kendall_ext support simd linalg geometry kernels io screening stats morphometrics
    kernel_methods svm prediction storage""".split()  # noqa: SIM905


def test_python_imports_run_one_way():
    package = ROOT / "python" / "kendall_ext"
    upward = []
    for path in package.glob("*/**/*.py"):
        parts = path.relative_to(package).parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                used = [PYTHON.index(name.split(".")[0]) for name in names]
                upward += [(path, PYTHON[i]) for i in used if i > PYTHON.index(parts[0])]
    assert upward == []


def test_cpp_includes_run_one_way():
    upward = [
        (path, folder)
        for path in (ROOT / "cpp" / "src").glob("*/*pp")
        for folder in re.findall(r'#include "(\w+)/', path.read_text("utf-8"))
        if CPP.index(folder) > CPP.index(path.parent.name)
    ]
    assert upward == []


def test_no_test_imports_another():
    for path in (ROOT / "tests").rglob("*.py"):
        assert not re.search(r"^(from|import) test_", path.read_text("utf-8"), re.M), path
