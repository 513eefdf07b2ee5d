"""Only shader/ reads GLSL."""

import ast
import re
from pathlib import Path

import pytest

import gpudiag

_GLSL = re.compile(
    r"uniform|sampler|layout|precision|highp|void|main\b|#\W*s?\W*(version|define|include|extension)|/\\\*"
)


def patterns_in(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call) and node.args)
    return [ast.unparse(call.args[0]) for call in calls if ast.unparse(call.func).startswith("re.")]


@pytest.mark.parametrize("pattern", [r"\bvoid\s+main", r"\s*#\s*version", r"uniform (\w+)", r"/\*.*?\*/"])
def test_such_a_pattern_would_be_noticed(pattern):
    assert _GLSL.search(patterns_in(f"re.search(r'{pattern}', text)")[0].replace("\\\\", "\\"))


def test_no_regular_expression_reads_glsl_elsewhere():
    root = Path(gpudiag.__file__).parent
    files = [path for path in root.rglob("*.py") if path.relative_to(root).parts[0] != "shader"]
    patterns = [each.replace("\\\\", "\\") for path in files for each in patterns_in(path.read_text(encoding="utf-8"))]
    assert len(patterns) > 20
    assert not list(filter(_GLSL.search, patterns))
