"""Arm Compute Library's direct 1x1 convolution, on padded buffers."""

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, combinations, setting, shapes, workload
from gpudiag.checks.kernel import element_of, limit_work, loaded, shape_of, unless_special
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Strided
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.functions import Math
from gpudiag.numerics.products import matrix_product

WRONG_CONVOLUTION = Topic(
    "Convolutions go wrong",
    "Image and audio models give wrong results from their first layers on.",
    key="convolutions-go-wrong",
)

# Odd, so that the last bias has a word to itself.
_FILTERS = 3


def _described(layout: Strided, covered: tuple[int, ...]) -> list[int]:
    """Stride and step of each dimension, the first element's offset, and the shift from bytes to loads."""
    steps = [
        value for stride, count in zip(layout.strides, covered, strict=False) for value in (stride, stride * count)
    ]
    return [*steps, layout.offset, max(2, (layout.lanes * layout.dtype.itemsize).bit_length() - 1)]


def _parameters(src: Strided, dst: Strided, weights: Strided, biases: Strided, stride: int) -> Array:
    described = [
        *_described(src, (dst.lanes * stride, stride, 1)),
        *_described(dst, (dst.lanes, 1, 1)),
        *_described(weights, (1, 1, 1)),
        *_described(biases, (1,)),
    ]
    return np.array([*described, weights.strides[3], src.shape[0]], np.uint32)


def _conv1x1(setup: Setup) -> Plan:
    channels, height, width = shape_of(setup, "channels x height x width", 3)
    limit_work(setup, _FILTERS * height * width)
    element, stride = element_of(setup), int(setup["stride"])
    halves = element == "f16"
    lanes = 8 if halves else 1
    rows, columns = -(-height // stride), -(-width // stride)
    across = -(-columns // lanes)
    src = Strided((channels, height, width), element, (1, (across * stride + 1) * lanes - width, 2, lanes), lanes)
    dst = Strided((_FILTERS, rows, columns), element, (2, across * lanes - columns, 1, lanes), lanes)
    weights = Strided((_FILTERS, channels, 1, 1), element, (0, int(halves), 0, 0), 1 + halves)
    biases = Strided((_FILTERS,), element, (0, int(halves), 0, 0), 1 + halves)
    parameters = _parameters(src, dst, weights, biases, stride)
    if not np.array_equal(setup.inputs.get("parameters", parameters), parameters):
        raise BadInput("The parameters of conv1x1 follow from its shape, and cannot be edited.")
    pixels = inputs.uniform(setup.rng, src.shape)
    if setup["region"] == "special":
        pixels = inputs.sprinkled(setup.rng, pixels, share=0.03)
    tensors = [
        Tensor("src", src, pixels),
        Tensor("weights", weights, inputs.uniform(setup.rng, weights.shape)),
        *([Tensor("biases", biases, inputs.uniform(setup.rng, biases.shape))] if setup["bias"] == "yes" else []),
        Tensor("parameters", Dense(parameters.shape, "u32"), parameters),
        Tensor("dst", dst),
    ]
    narrow = halves and setup["accumulator"] == "mediump" and setup.info.dialect.has("mediump")

    def plain(m: Math, src: Bounds, weights: Bounds) -> Bounds:
        return biased(m, src, weights, exactly(np.zeros(_FILTERS)))

    def biased(m: Math, src: Bounds, weights: Bounds, biases: Bounds) -> Bounds:
        # A compiler may add the bias first, so it is one more term: a channel of ones.
        taps = np.column_stack([weights.ideal.reshape(_FILTERS, channels), biases.ideal])
        planes = np.vstack([src.ideal[:, ::stride, ::stride].reshape(channels, -1), np.ones(rows * columns)])
        operands = loaded(exactly(taps), element), loaded(exactly(planes), element)
        return matrix_product(m.at(setup.mediump) if narrow else m, *operands).reshape(*dst.shape)

    expect = biased if setup["bias"] == "yes" else plain
    constants = {"precision": "mediump" if narrow else "highp"}
    step = Step("kernels/conv1x1.comp", "dst", expect, constants=constants, groups=(across, rows, _FILTERS))
    return Plan(tensors, [step])


_MAIN_AXES = {
    "storage": setting("fp32", "fp16", switches={"fp32": "DataType::F32", "fp16": "DataType::F16"}),
    "stride": workload("1", "2"),
    "bias": workload("yes", "no"),
}
_SUITE: list[Choices] = [
    *combinations(_MAIN_AXES),
    *({"storage": storage, "region": "special"} for storage in ("fp32", "fp16")),
    *({"storage": storage, "stride": "2", "shape": "33x2x16"} for storage in ("fp32", "fp16")),
    {"storage": "fp16", "accumulator": "highp"},
]

CHECKS = [
    Check(
        name="conv1x1.direct",
        kind="kernel",
        build=_conv1x1,
        axes=_MAIN_AXES
        | {
            "accumulator": setting("mediump", "highp", quiet=True),
            "region": workload("ordinary", "special", quiet=True),
            "shape": shapes("5x7x19", "33x2x16", quiet=True),
        },
        suite=_SUITE,
        topic=unless_special(WRONG_CONVOLUTION),
        clause="GLSL ES 3.10, 4.7.1 and OpenGL ES 3.1, 7.6.2.2: sums and products are rounded, and std140 is fixed.",
    ),
]
