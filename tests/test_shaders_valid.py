"""A driver that refuses a shipped shader gets a `fault`, so each must be valid in dialects that no driver here has."""

import subprocess
from contextlib import suppress
from functools import cache

import pytest

from gpudiag.checks.catalog import all_checks
from gpudiag.errors import BadInput, Unsupported
from gpudiag.running.attempt import Trial
from gpudiag.running.runner import groups_of
from gpudiag.shader.assemble import assemble, vertex_shader
from gpudiag.shader.dialects import gl_dialect
from gpudiag.shader.library import SHIPPED
from gpudiag.shader.spirv.compile import find_glslang
from tests.dialects import info_for

_FLOAT_TARGETS = ("GL_EXT_color_buffer_float",)
DIALECTS = {
    "3.30": gl_dialect(False, 330, ()),
    "4.10": gl_dialect(False, 410, ()),
    "4.60": gl_dialect(False, 460, ()),
    "ES 3.00": gl_dialect(True, 300, _FLOAT_TARGETS),
    "ES 3.10": gl_dialect(True, 310, _FLOAT_TARGETS),
    "ES 3.20": gl_dialect(True, 320, ()),
}


def _cases(check):
    """The default ones, and each with one workaround. A built-in's region changes only its inputs."""
    if check.name.startswith("builtin."):
        return [case for case in check.default_cases() if case.axes["region"] == "ordinary"]
    changes = [{name: value} for name, axis in check.axes.items() if axis.role != "workload" for value in axis.values]
    usual = check.default_cases()
    return dict.fromkeys([*usual, *(case.changed(**change) for case in usual[:4] for change in changes)])


def _trials():
    """Alone, and in the programs that they share."""
    for group in groups_of([Trial(case) for check in all_checks().values() for case in _cases(check)]):
        sharing = tuple(dict.fromkeys(trial.case.check.name for trial in group))
        yield from group
        yield from (Trial(trial.case, sharing=sharing) for trial in group if len(sharing) > 1)


@cache
def _steps(language):
    """Planning is the slow part, and needs no more of a dialect than its language."""
    info = info_for(DIALECTS["ES 3.20" if language == "es" else "4.60"])
    steps = []
    for trial in _trials():
        with suppress(Unsupported, BadInput):
            for step in trial.plan(info).steps:
                choices = trial.case.axes | {name: str(value) for name, value in step.constants.items()}
                steps.append((trial.case.id, step.shader, choices, step.runs_as))
    return steps


def _sources(dialect):
    sources = {}
    for case_id, path, choices, stage in _steps(dialect.language):
        with suppress(Unsupported):
            shader = assemble(SHIPPED, path, choices, dialect, stage)
            sources.setdefault((shader.module.text, stage[:4]), case_id)
            if stage == "fragment":
                vertex = vertex_shader(shader.version).text
                sources.setdefault((vertex, "vert"), case_id)
    return sources


def refusals(sources, folder):
    """glslang's complaints, by case."""
    cases = {f"{number}.{stage}": case_id for number, ((_, stage), case_id) in enumerate(sources.items())}
    for name, (text, _) in zip(cases, sources, strict=True):
        (folder / name).write_text(text)
    done = subprocess.run([find_glslang(), *cases], cwd=folder, capture_output=True, text=True)
    complaints, name = {}, ""
    for line in done.stdout.splitlines():
        if line in cases:
            name = line
        elif line.startswith("ERROR"):
            complaints.setdefault(cases.get(name), line)
    assert bool(done.returncode) == bool(complaints), done.stdout + done.stderr
    return complaints


@pytest.mark.parametrize("version", DIALECTS)
def test_glslang_accepts_every_shader(version, tmp_path):
    sources = _sources(DIALECTS[version])
    assert len(sources) > 300
    assert refusals(sources, tmp_path) == {}


def test_an_invalid_shader_would_be_noticed(tmp_path):
    sources = {(f"#version 300 es\nvoid main() {{ highp float x = {x}; }}", "frag"): x for x in ("1.0", "1", "2.0")}
    assert list(refusals(sources, tmp_path)) == ["1"]
