"""3x3 convolutions with one pixel of padding, on (height, width, channels) tensors: depthwise, im2col and direct."""

import math
from collections.abc import Iterator

import numpy as np

from gpudiag.checks.check import Check, Choices, pairwise, setting, shapes, snippet, workload
from gpudiag.checks.families.conv1x1 import WRONG_CONVOLUTION
from gpudiag.checks.families.matmul import BLOCK_PRODUCT, ROUNDED_SUMS, matmul_step
from gpudiag.checks.kernel import (
    TFJS_SHAPES,
    TFJS_STORAGE,
    element_of,
    groups_for,
    limit_work,
    loaded,
    shape_of,
    tfjs_step,
)
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.checks.topics import INEXACT_MOD
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Packed2x2
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math
from gpudiag.numerics.products import sum_of_products

_TAPS = 9
# Past this many values, im2col's patches cost more to judge than all else, and the output shows their errors anyway.
_MOST_JUDGED_PATCHES = 100_000


def _taps(x: Array, stride: int) -> Iterator[Array]:
    """For each tap of the window, the input pixel that it meets at each output pixel."""
    height, width, _ = x.shape
    padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
    for row, column in np.ndindex(3, 3):
        yield padded[row : row + height : stride, column : column + width : stride]


def _sizes(setup: Setup) -> tuple[tuple[int, ...], int, tuple[int, int]]:
    """The input's shape, the stride, and the output's height and width."""
    shape, stride = shape_of(setup, "height x width x channels", 3), int(setup["stride"])
    return shape, stride, (-(-shape[0] // stride), -(-shape[1] // stride))


def _image(setup: Setup, shape: tuple[int, ...]) -> Array:
    if setup["region"] == "ones":
        return np.ones(shape, np.float32)
    if setup["region"] == "counting":
        # 2,039 is prime, so no two rows repeat, and eight such values still fit a half.
        return np.arange(math.prod(shape)).reshape(shape) % 2039
    return inputs.uniform(setup.rng, shape)


def _convolved(m: Math, x: Bounds, weights: Bounds, stride: int) -> Bounds:
    """(height, width, filters), from weights that reshape to (filters, tap, channel)."""
    channels = x.shape[2]

    def convolve(image: Array, kernels: Array) -> Array:
        by_tap = kernels.reshape(-1, _TAPS, channels).transpose(1, 0, 2)
        products = (np.einsum("hwc,fc->hwf", *pair) for pair in zip(_taps(image, stride), by_tap, strict=True))
        return np.asarray(sum(products))

    return sum_of_products(m, convolve, x, weights, _TAPS * channels)


def _depthwise(setup: Setup) -> Plan:
    (shape, stride, pixels), element = _sizes(setup), element_of(setup)
    kernel = (3, 3, shape[2])
    ports = {
        "x": Tensor("x", Packed2x2(shape, element), inputs.uniform(setup.rng, shape)),
        "weights": Tensor("weights", Packed2x2(kernel, element), inputs.uniform(setup.rng, kernel)),
        "result": Tensor("result", Packed2x2((*pixels, shape[2]), element)),
    }

    def convolve(image: Array, kernels: Array) -> Array:
        return np.asarray(sum(map(np.multiply, _taps(image, stride), kernels.reshape(_TAPS, -1))))

    def expect(m: Math, x: Bounds, weights: Bounds) -> Bounds:
        return sum_of_products(m, convolve, loaded(x, element), loaded(weights, element), _TAPS)

    sizes = {"convolution": (shape[0], pixels[1], stride, 0)}
    return Plan(list(ports.values()), [tfjs_step(setup, "kernels/depthwise.frag", ports, expect, sizes=sizes)])


def _im2col(setup: Setup) -> Plan:
    (shape, stride, pixels), element = _sizes(setup), element_of(setup)
    patch_shape = (_TAPS * shape[2], math.prod(pixels))
    limit_work(setup, math.prod(patch_shape))
    if setup["region"] == "ordinary":
        kernels = inputs.uniform(setup.rng, (3, patch_shape[0]))
    else:
        kernels = np.repeat(np.arange(_TAPS) != _TAPS // 2, shape[2])[None]  # the eight neighbours
    image = Tensor("x", Packed2x2(shape, element), _image(setup, shape))
    taps = Tensor("weights", Packed2x2(kernels.shape, element), kernels, zero_padding=True)
    patches = Tensor("patches", Packed2x2(patch_shape, element))
    result = Tensor("result", Packed2x2((len(kernels), patch_shape[1]), element))
    # Float mod may be computed as y * fract(x / y), and then any remainder can fall just short of a whole number.
    inexact = setup["index_math"] == "float_mod"

    def as_patches(values: Array) -> Array:
        return np.stack([tap.transpose(2, 0, 1) for tap in _taps(values, stride)]).reshape(patch_shape)

    def copied(m: Math, x: Bounds) -> Bounds:
        return m.load(loaded(x, element)).map(as_patches).freed(inexact)

    def whole(m: Math, x: Bounds, weights: Bounds) -> Bounds:
        total = _convolved(m, loaded(x, element), loaded(weights, element), stride)
        return total.map(lambda values: values.reshape(patch_shape[1], -1).T).freed(inexact)

    judged = math.prod(patch_shape) <= _MOST_JUDGED_PATCHES
    gather = tfjs_step(
        setup,
        "kernels/im2col.frag",
        {"x": image, "result": patches},
        copied if judged else None,
        title="im2col",
        sizes={"convolution": (shape[0], pixels[1], stride, 0)},
    )
    multiply = matmul_step(setup, {"a": taps, "b": patches, "result": result}, judged)
    return Plan([image, taps, patches, result], [gather, multiply], whole)


def _direct(setup: Setup) -> Plan:
    shape, stride, pixels = _sizes(setup)
    if shape[2] % 4:
        raise BadInput(f"{setup.name} reads channels in fours, so there cannot be {shape[2]}.")
    kernel = (3, 3, shape[2])
    operands = [Tensor(name, Dense(size), _image(setup, size)) for name, size in (("x", shape), ("weights", kernel))]
    written = Dense(pixels, lanes=1, width=pixels[1])
    results = [Tensor(f"result_{number}", written) for number in range(1, int(setup["dispatches"]) + 1)]

    def expect(m: Math, x: Bounds, weights: Bounds) -> Bounds:
        return _convolved(m, x, weights, stride)[..., 0]

    steps = [
        Step(
            "kernels/conv3x3.comp",
            result.name,
            expect,
            f"dispatch {number}",
            uniforms={"shape": (*shape, stride), "result_size": pixels},
            bind={"result": result.name},
            groups=groups_for((*pixels[::-1], 1), (8, 8, 1)),
        )
        for number, result in enumerate(results, 1)
    ]
    same_inputs = (setup.name, setup.seed, *setup.axes.values())
    return Plan([*operands, *results], steps, expect, runs=int(setup["runs"]), same_bounds_as=same_inputs)


_STRIDE = workload("1", "2")
_TFJS_AXES = {"shapes": TFJS_SHAPES, "storage": TFJS_STORAGE, "stride": _STRIDE}
_DEPTHWISE_AXES = _TFJS_AXES | {"shape": shapes("7x9x5", "4x6x34")}

_INDEX_MATH = snippet("index_math", "integer")
# 41, 47 and 55 are the first divisors whose reciprocal, times the divisor, rounds to under 1.
_AWKWARD = ("3x41x2", "3x47x1", "3x55x3")
_IM2COL_SUITE: list[Choices] = [
    *({"index_math": variant, "shape": shape} for variant in _INDEX_MATH.values for shape in _AWKWARD),
    {"stride": "2", "shape": "7x9x5"},
    *({"index_math": "float_mod", "region": "ones", "shape": f"{side}x{side}x1"} for side in (299, 300, 301, 400)),
    {"index_math": "float_mod", "region": "counting", "shape": "300x300x1", "shapes": "literals"},
]

CHECKS = [
    Check(
        name="conv.depthwise",
        kind="kernel",
        build=_depthwise,
        axes=_DEPTHWISE_AXES,
        suite=pairwise(_DEPTHWISE_AXES, [{}]),
        topic=WRONG_CONVOLUTION,
        clause=ROUNDED_SUMS,
    ),
    Check(
        name="conv.im2col",
        kind="kernel",
        build=_im2col,
        axes=_TFJS_AXES
        | {
            "block_product": BLOCK_PRODUCT,
            "index_math": _INDEX_MATH,
            "region": workload("ordinary", "ones", "counting", quiet=True),
            "shape": shapes(*_AWKWARD),
        },
        suite=_IM2COL_SUITE,
        topic=lambda choices: INEXACT_MOD if choices["index_math"] == "float_mod" else WRONG_CONVOLUTION,
        clause="GLSL 4.60, 4.7.1 and 8.3: integer division is exact, but mod inherits the 2.5 ULP of float division.",
        reports=("R13", "R33"),
    ),
    Check(
        name="conv.direct",
        kind="kernel",
        build=_direct,
        axes={
            "flat_index": setting("summed", "regrouped", quiet=True),
            "dispatches": workload("1", "20", quiet=True),
            "runs": workload("1", "5", quiet=True),
            "region": workload("ordinary", "ones", quiet=True),
            "shape": shapes("5x8x8", "192x192x16"),
            "stride": _STRIDE,
        },
        suite=[
            {"runs": "5"},
            {"runs": "5", "flat_index": "regrouped", "stride": "2"},
            {"shape": "192x192x16", "stride": "2", "region": "ones", "dispatches": "20"},
        ],
        topic=WRONG_CONVOLUTION,
        clause=ROUNDED_SUMS,
        reports=("R34", "R40"),
    ),
]
