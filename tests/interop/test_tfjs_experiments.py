"""Shaders captured from TensorFlow.js run unchanged as experiments, and give its results."""

import re

import numpy as np
import pytest
import tomlkit

from gpudiag.experiments.load import load_experiment
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.interop.test_tfjs import ask  # noqa: F401
from tests.interop.test_tfjs import request as tfjs_request

_RNG = np.random.default_rng(1)
_WITH_NAN = np.where(_RNG.random((3, 5, 7)) < 0.1, np.nan, _RNG.uniform(-8, 8, (3, 5, 7)))
# The operands, the result's shape, and how far two drivers' sums may differ.
OPERATIONS = {
    "minimum": ([_WITH_NAN, _RNG.uniform(-8, 8, (7,))], (3, 5, 7), 0),
    "matMul": ([_RNG.uniform(-1, 1, (2, 5, 33)), _RNG.uniform(-1, 1, (2, 33, 7))], (2, 5, 7), 1e-5),
}
CAPTURES = [(operation, as_uniforms) for operation in OPERATIONS for as_uniforms in (False, True)]


@pytest.fixture(scope="module")
def captured(ask):  # noqa: F811
    requests = [tfjs_request(name, OPERATIONS[name][0]) | {"shapesAsUniforms": flag} for name, flag in CAPTURES]
    return dict(zip(CAPTURES, ask(requests, "tfjs_capture.js"), strict=True))


@pytest.mark.parametrize("api", ["gl", "gles"])
@pytest.mark.parametrize(("operation", "as_uniforms"), CAPTURES)
def test_a_captured_shader_gives_the_same_results(captured, operation, as_uniforms, api, request, tmp_path):
    capture = captured[operation, as_uniforms]
    operands, shape, tolerance = OPERATIONS[operation]
    samplers = re.findall(r"uniform sampler2D (\w+);", capture["source"])
    tensors = {
        name: {"shape": values.shape, "layout": "packed2x2", "zero_padding": True, "values": values.tolist()}
        for name, values in zip(samplers, operands, strict=True)
    }
    step = {
        "shader": "captured.frag",
        "output": "result",
        "uniforms": {name: list(map(float, values)) for name, values in capture["uniforms"].items()},
        "expected": {"values": list(map(float, capture["values"])), "absolute": tolerance},
    }
    manifest = {"tensors": tensors | {"result": {"shape": shape, "layout": "packed2x2"}}, "passes": [step]}
    (tmp_path / "experiment.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
    (tmp_path / "captured.frag").write_text(capture["source"], encoding="utf-8")

    experiment = load_experiment(tmp_path)
    attempt = run_trial(request.getfixturevalue(api), Trial(experiment.cases[0], library=experiment.library))

    assert attempt.result.verdict == "pass", attempt.result
    assert attempt.result.values == np.prod(shape)
    assert ("outShape" in capture["source"]) == as_uniforms
    assert attempt.prepared.job.passes[0].module.text.split() == re.sub(r"//.*", "", capture["source"]).split()
