"""ncnn's shaders run unmodified, and give what ncnn's own layers give on the CPU."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from gpudiag.experiments.sources import Flags
from tests.interop.unmodified import assert_right, experiment_of

_RNG = np.random.default_rng(1)


def drawn(*shape):
    """Halves hold these exactly, and so does bfloat16."""
    return (_RNG.integers(-64, 64, shape) / 32).astype(np.float32)


X, ROW = drawn(3, 6, 8), drawn(24)


@dataclass(frozen=True)
class Layer:
    line: str  # its type and parameters, as in a .param file
    specialization: dict = field(default_factory=dict)
    x: np.ndarray = field(default_factory=lambda: X)
    weights: dict = field(default_factory=dict)  # by buffer, in the order of the model's file
    flagged: bool = False  # whether the file gives the first one's type before it
    uniforms: dict = field(default_factory=dict)


KERNEL = {"kernel_w": 3, "kernel_h": 3}
LAYERS = {
    "tanh": Layer("TanH"),
    "sigmoid": Layer("Sigmoid"),
    "gelu": Layer("GELU 0=1"),
    "hardswish": Layer("HardSwish 0=0.25 1=0.5", {"alpha": 0.25, "beta": 0.5}),
    "prelu": Layer("PReLU 0=3", {"num_slope": 3}, weights={"slope_blob_data": drawn(3)}),
    "binaryop": Layer("BinaryOp 0=2 1=1 2=1.5", {"op_type": 2, "with_scalar": 1, "const_b": 1.5}),
    "pooling": Layer("Pooling 0=0 1=2 2=2", {"kernel_w": 2, "kernel_h": 2, "stride_w": 2, "stride_h": 2}),
    "interp": Layer("Interp 0=2 3=4 4=5", {"resize_type": 2}, uniforms={"scale_x": 8 / 5, "scale_y": 6 / 4}),
    "permute": Layer("Permute 0=1", {"order_type": 1}),
    "innerproduct": Layer(
        "InnerProduct 0=4 1=1 2=96", {"bias_term": 1}, ROW, {"weight_data": drawn(4, 24), "bias_data": drawn(4)}, True
    ),
    "convolutiondepthwise": Layer(
        "ConvolutionDepthWise 0=3 1=3 5=1 6=27 7=3 9=1",
        {**KERNEL, "bias_term": 1, "group": 3, "activation_type": 1},
        weights={"weight_data": drawn(3, 3, 3), "bias_data": drawn(3)},
        flagged=True,
    ),
}
# How far a result may be from the CPU's, as a share of the largest value.
MODES = {"fp32": 1e-5, "fp16_packed": 1e-3, "fp16_storage": 1e-3, "fp16_arithmetic": 1e-2, "bf16_packed": 1e-2}


def on_the_cpu(ncnn, layer, folder):
    kind, _, parameters = layer.line.partition(" ")
    model = folder / "model.bin"
    model.write_bytes(bytes(4 * layer.flagged) + b"".join(each.tobytes() for each in layer.weights.values()))
    with ncnn.Net() as net:
        net.opt.use_vulkan_compute = net.opt.use_fp16_storage = net.opt.use_bf16_storage = False
        net.load_param_mem(f"7767517\n2 2\nInput input 0 1 x\n{kind} layer 1 1 x y {parameters}\n")
        assert net.load_model(str(model)) == 0
        with net.create_extractor() as extractor:
            extractor.input("x", ncnn.Mat(layer.x).clone())
            status, blob = extractor.extract("y")
            assert status == 0
            return np.array(blob)


def sizes(values, prefix=""):
    c, h, w = (1, 1, *values.shape)[-3:]
    named = {"dims": values.ndim, "w": w, "h": h, "d": 1, "c": c, "cstep": w * h}
    return {f"{prefix}{name}": size for name, size in named.items()}


def stored(values, mode):
    """bfloat16 has no element of its own, so it goes as bits."""
    if mode == "bf16_packed":
        return (np.asarray(values, np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(np.float32 if mode == "fp32" else np.float16)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", LAYERS)
def test_a_shader_gives_its_layers_result(ncnn, ncnn_shaders, vulkan, name, mode, tmp_path):
    layer, shader = LAYERS[name], ncnn_shaders / f"{name}.comp"
    y, text = on_the_cpu(ncnn, layer, tmp_path), shader.read_text()
    source = next(each for each in ("bottom_top_blob_data", "bottom_blob_data", "a_blob_data") if each in text)
    output = source if source == "bottom_top_blob_data" else "top_blob_data"
    tensors = {name: stored(values, mode) for name, values in {source: layer.x, **layer.weights}.items()}
    tensors.setdefault(output, (y.shape, tensors[source].dtype))
    margin = MODES[mode] * np.abs(y).max()
    expected = {"values": y.tolist(), "absolute": float(margin)}
    if mode == "bf16_packed":
        ends = np.sort([stored(np.copysign(np.maximum(np.abs(y) + each, 0), y), mode) for each in (-margin, margin)], 0)
        expected = {"values": stored(y, mode).tolist(), "low": ends[0].tolist(), "high": ends[1].tolist()}
    c, h, w = (1, 1, y.size // 4) if "psc(n)" in text else (1, 1, *y.shape)[-3:]
    step = {"output": output, "groups": [1, h, c], "specialization": layer.specialization, "expected": expected}
    uniforms = {"n": w, **sizes(layer.x), **sizes(layer.x, "a"), **sizes(y, "out"), **layer.uniforms}
    experiment = experiment_of(shader, Flags(preset=f"ncnn_{mode}"), tmp_path / "made", tensors, step, uniforms)
    assert_right(vulkan, experiment, y)
