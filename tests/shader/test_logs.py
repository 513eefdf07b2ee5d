import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.running.attempt import Trial
from gpudiag.shader.library import SHIPPED, shipped_files
from gpudiag.shader.logs import Problem, problems_in
from gpudiag.workbench.shown import run_live

ORIGINS = [("preamble.glsl", 3), ("snippets/a.glsl", 7), ("kernels/b.frag", 12)]
SNIPPET = "snippets/nan_test/bits.glsl"


@pytest.mark.parametrize(
    ("log", "text"),
    [
        ("0:2(14): error: `x' undeclared\n0:2(3): error:    float min(float, float)", "`x' undeclared"),
        ("0:2(1): preprocessor error: Unterminated #if", "Unterminated #if"),
        ('0(2) : error C1503: undefined variable "x"\r\n', 'C1503: undefined variable "x"'),
        ("ERROR: 0:2: 'x' : undeclared identifier\n\0", "'x' : undeclared identifier"),
        (
            "ERROR: stdin:2: 'x' : undeclared\nERROR: stdin:2: '' : compilation terminated\n1 compilation error",
            "'x' : undeclared",
        ),
        ("ERROR: C:\\Temp\\a.comp:2:5: '' : syntax error", "syntax error"),
    ],
    ids=["Mesa", "Mesa preprocessor", "NVIDIA", "ANGLE", "glslang", "glslang on Windows"],
)
def test_each_compilers_error_lands_on_the_snippets_own_line(log, text):
    assert problems_in(log, ORIGINS, refused=True) == [Problem(text, "snippets/a.glsl", 7)]


def test_errors_come_before_warnings_and_an_early_end_lands_on_the_last_line():
    found = problems_in("0(2) : warning C7050: unset\n0(4) : error C0000: unexpected end", ORIGINS, refused=True)
    assert [(each.line, each.is_error) for each in found] == [(12, True), (7, False)]


def test_a_refusal_in_an_unknown_format_is_shown_whole():
    assert problems_in("link failed", ORIGINS, refused=True) == [Problem("link failed")]
    assert problems_in("linked", ORIGINS, refused=False) == []


@pytest.mark.parametrize("api", ["gl", "gles", "vulkan"])
@pytest.mark.parametrize("mistake", ["    return oops;", '#include "nothing"'])
def test_real_compilers_and_our_own_directives(request, api, mistake):
    lines = shipped_files()[SNIPPET].split("\n")
    lines[2] = mistake
    trial = Trial(
        find_case("nan.test:nan_test=bits,stage=compute"), library=SHIPPED.edited({SNIPPET: "\n".join(lines)})
    )
    shown = run_live(request.getfixturevalue(api), trial)
    assert shown.result.verdict == "mismatch"
    assert (shown.problems[0].path, shown.problems[0].line) == (SNIPPET, 3)
