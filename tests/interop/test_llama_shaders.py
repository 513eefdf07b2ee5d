"""llama.cpp's shaders run unmodified, with the macros of its own build, and give what ggml gives on the CPU."""

from typing import NamedTuple

import numpy as np
import pytest

from gpudiag.experiments.bare import propose
from gpudiag.experiments.sources import Flags
from gpudiag.workbench.watch import Watch, run_watch
from tests.interop.ggml import Ggml
from tests.interop.unmodified import assert_right, experiment_of

_RNG = np.random.default_rng(1)
ROWS, COLUMNS = 6, 512
X, Y = _RNG.uniform(-2, 2, (2, ROWS, COLUMNS)).astype(np.float32)
# ggml's sizes and strides, in elements, for each of a binary operator's three tensors.
EXTENTS = {"ne": X.size} | {
    f"{kind}{tensor}{axis}": value
    for tensor in "012"
    for kind, values in (("ne", (COLUMNS, ROWS, 1, 1)), ("nb", (1, COLUMNS, X.size, X.size)))
    for axis, value in enumerate(values)
}


class Call(NamedTuple):
    shader: str
    inputs: dict
    output: str
    result: np.ndarray
    groups: tuple
    uniforms: dict


def soft_max(ggml):
    result = ggml.computed(ggml.apply("soft_max_ext", ggml.tensor(X), ggml.tensor(Y), 0.5, 0.0))
    uniforms = EXTENTS | {"KX": COLUMNS, "KY": ROWS, "scale": 0.5, "nrows_x": ROWS}
    return Call("soft_max", {"data_a": X, "data_b": Y}, "data_d", result, (ROWS, 1, 1), uniforms)


def rms_norm(ggml):
    result = ggml.computed(ggml.apply("rms_norm", ggml.tensor(X), 1e-5))
    return Call("rms_norm", {"data_a": X, "data_b": Y}, "data_d", result, (ROWS, 1, 1), EXTENTS | {"param1": 1e-5})


def rope(ggml, shader, mode):
    x, positions = X.reshape(ROWS, 8, 64), np.arange(3, 3 + ROWS, dtype=np.int32)
    result = ggml.computed(ggml.apply("rope", ggml.tensor(x), ggml.tensor(positions), 64, mode))
    uniforms = {
        "rope_mode": mode,
        "nrows": 8 * ROWS,
        "n_dims": 64,
        "freq_scale": 1,
        "freq_base": 10_000,
        "attn_factor": 1,
    }
    uniforms |= {
        "theta_scale": 10_000 ** (-2 / 64),
        "corr_dims": [0, 0],
        "sections": [0] * 4,
        "ne00": 64,
        "ne01": 8,
        "ne02": ROWS,
    }
    uniforms |= {f"nb{tensor}{axis}": stride for tensor in "01" for axis, stride in enumerate((64, COLUMNS, X.size), 1)}
    return Call(
        shader, {"rope_data_a": x, "rope_data_pos": positions}, "rope_data_d", result, (8 * ROWS, 1, 1), uniforms
    )


def dequantised(ggml, kind):
    """The blocks' bytes, and a tensor of the floats that they stand for."""
    blocks = ggml.tensor(X, kind)
    return ggml.bytes_of(blocks), ggml.apply("get_rows", blocks, ggml.tensor(np.arange(ROWS, dtype=np.int32)))


def mul_mat_vec(ggml, shader, kind):
    """ggml's own quantised product would round the vector to 8 bits too, which the shader does not."""
    blocks, floats = dequantised(ggml, kind)
    result = ggml.computed(ggml.apply("mul_mat", floats, ggml.tensor(Y[0])))
    uniforms = dict.fromkeys(("ncols", "stride_a", "stride_b", "batch_stride_b"), COLUMNS) | {"batch_stride_a": X.size}
    uniforms |= {"stride_d": ROWS, "batch_stride_d": ROWS} | dict.fromkeys(
        ("ne02", "ne12", "broadcast2", "broadcast3"), 1
    )
    return Call(shader, {"data_a": blocks, "data_b": Y[0]}, "data_d", result, (ROWS, 1, 1), uniforms)


def dequant_q4_0(ggml):
    blocks, floats = dequantised(ggml, "q4_0")
    return Call(
        "dequant_q4_0", {"data_a": blocks}, "data_b", ggml.computed(floats).astype("f2"), (1, 1, 1), {"nel": X.size}
    )


def argmax(ggml):
    result = ggml.computed(ggml.apply("argmax", ggml.tensor(X)), "i4")
    return Call("argmax", {"data_a": X}, "data_d", result, (ROWS, 1, 1), {"KX": COLUMNS, "KY": ROWS})


def add(ggml):
    result = ggml.computed(ggml.apply("add", ggml.tensor(X), ggml.tensor(Y)))
    return Call("add", {"data_a": X, "data_b": Y}, "data_d", result, (1, ROWS, 1), EXTENTS)


def silu_back(ggml):
    result = ggml.computed(ggml.apply("silu_back", ggml.tensor(X), ggml.tensor(Y)))
    return Call("silu_back", {"data_g": X, "data_x": Y}, "data_d", result, (ROWS, 1, 1), {"KX": X.size})


# By the name that llama.cpp's build gives the variant.
CALLS = {
    "soft_max_f32": soft_max,
    "rms_norm_f32": rms_norm,
    "rope_norm_f32": lambda ggml: rope(ggml, "rope_norm", 0),
    "rope_neox_f32": lambda ggml: rope(ggml, "rope_neox", 2),
    "mul_mat_vec_q4_0_f32_f32": lambda ggml: mul_mat_vec(ggml, "mul_mat_vec", "q4_0"),
    "mul_mat_vec_q8_0_f32_f32": lambda ggml: mul_mat_vec(ggml, "mul_mat_vec", "q8_0"),
    "mul_mat_vec_q4_k_f32_f32": lambda ggml: mul_mat_vec(ggml, "mul_mat_vec_q4_k", "q4_k"),
    "dequant_q4_0": dequant_q4_0,
    "argmax_f32": argmax,
    "add_f32_f32_f32": add,
    "silu_back_f32": silu_back,
}


@pytest.fixture
def run_call(ggml_library, llama_shaders, llama_defines, vulkan, tmp_path):
    def run(variant):
        call = CALLS[variant](Ggml(ggml_library))
        name, result = f"{call.shader}.comp", call.result
        proposal = propose(llama_shaders / name, flags := Flags(llama_defines(name)[variant]))
        # Blocks at one binding are views of one buffer, which is guessed under the name of any of them.
        own = {
            given: next(each for each in proposal.manifest["tensors"] if each.startswith(given))
            for given in call.inputs
        }
        tensors = {own[given]: values for given, values in call.inputs.items()} | {
            call.output: (result.shape, result.dtype)
        }
        expected = {
            "values": result.tolist(),
            "absolute": 2e-5 * float(np.abs(result).max()),
            "ulps": int(result.itemsize == 2),
        }
        step = {"output": call.output, "groups": list(call.groups), "expected": expected}
        return assert_right(
            vulkan, experiment_of(llama_shaders / name, flags, tmp_path, tensors, step, call.uniforms), result
        )

    return run


@pytest.mark.parametrize("variant", CALLS)
def test_a_shader_gives_ggmls_result(run_call, variant):
    assert run_call(variant).result.failures == 0


def test_a_watch_in_soft_max_shows_each_rows_maximum(run_call, vulkan):
    attempt = run_call("soft_max_f32")
    before, expression, after = attempt.trial.library.files()["soft_max.comp"].partition("vals[0]")
    watched = run_watch(vulkan, attempt, Watch("soft_max.comp", before, expression, after))
    assert watched.changed == 0
    assert watched.frame.actual.reshape(ROWS, -1)[:, 0] == pytest.approx((0.5 * X + Y).max(axis=1))
