"""Shaders captured from TensorFlow.js run unchanged as experiments, and give its results."""

import numpy as np
import pytest
import tomlkit

from gpudiag.experiments.load import load_experiment
from gpudiag.shader.glsl.tokens import without_comments
from tests.interop.test_tfjs import ask  # noqa: F401
from tests.interop.test_tfjs import request as tfjs_request
from tests.interop.unmodified import assert_right

_RNG = np.random.default_rng(1)
X, IMAGE = _RNG.uniform(-4, 4, (3, 5, 7)), _RNG.uniform(-1, 1, (1, 6, 6, 3))
# Each operation's operands and options.
OPERATIONS = {
    "minimum": ([np.where(_RNG.random(X.shape) < 0.1, np.nan, X), _RNG.uniform(-4, 4, 7)], []),
    "matMul": ([_RNG.uniform(-1, 1, (2, 5, 33)), _RNG.uniform(-1, 1, (2, 33, 7))], []),
    "tanh": ([X], []),
    "erf": ([X], []),
    "clipByValue": ([X], [-1, 2]),
    "transpose": ([X], [[2, 0, 1]]),
    "pad": ([X], [[[0, 1], [2, 0], [1, 1]], 0.5]),
    "maxPool": ([IMAGE], [2, 2, "valid"]),
    "depthwiseConv2d": ([IMAGE, _RNG.uniform(-1, 1, (3, 3, 3, 1))], [1, "same"]),
    "localResponseNormalization": ([IMAGE], [1, 1, 1, 0.5]),
    "sum": ([_RNG.uniform(-1, 1, (6, 20))], [1]),
}
CAPTURES = [(operation, as_uniforms) for operation in OPERATIONS for as_uniforms in (False, True)]


@pytest.fixture(scope="module")
def captured(ask):  # noqa: F811
    requests = [tfjs_request(name, *OPERATIONS[name]) | {"shapesAsUniforms": flag} for name, flag in CAPTURES]
    return dict(zip(CAPTURES, ask(requests, "tfjs_capture.js"), strict=True))


def table(tensor):
    return {"shape": tensor["shape"], "layout": "packed2x2" if tensor["packed"] else "unpacked"}


def numbers(texts):
    return list(map(float, texts))


@pytest.mark.parametrize("api", ["gl", "gles", "webgl"])
@pytest.mark.parametrize(("operation", "as_uniforms"), CAPTURES)
def test_a_captured_shader_gives_the_same_results(captured, operation, as_uniforms, api, request, tmp_path):
    capture = captured[operation, as_uniforms]
    result = np.array(numbers(capture["output"]["values"]))
    tensors = {
        name: table(tensor) | {"zero_padding": True, "values": numbers(tensor["values"])}
        for name, tensor in capture["inputs"].items()
    }
    step = {
        "shader": "captured.frag",
        "output": "gpudiag_result",
        "uniforms": {name: numbers(values) for name, values in capture["uniforms"].items()},
        "expected": {"values": result.tolist(), "absolute": 1e-5},
    }
    manifest = {"tensors": tensors | {"gpudiag_result": table(capture["output"])}, "passes": [step]}
    (tmp_path / "experiment.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
    (tmp_path / "captured.frag").write_text(capture["source"], encoding="utf-8")

    attempt = assert_right(request.getfixturevalue(api), load_experiment(tmp_path), result)

    assert attempt.prepared.job.passes[0].module.text.split() == without_comments(capture["source"]).split()


def test_the_shaders_are_all_different(captured):
    assert len({captured[operation, False]["source"] for operation in OPERATIONS}) == len(OPERATIONS)
    assert ["outShape" in captured["matMul", flag]["source"] for flag in (False, True)] == [False, True]
