"""fp16 as ML libraries store it: which halves are valid, and conversion both ways."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, shapes, snippet, workload
from gpudiag.checks.kernel import limit_work, rows_step, shape_of
from gpudiag.checks.plan import Plan, Reference, Setup, Tensor
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import HALF_ROUNDING, SUBNORMALS
from gpudiag.layouts import Dense, Element
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.formats import FP16
from gpudiag.numerics.functions import Math

ROUNDING_FACT = "fp16 rounding of packHalf2x16"

# The infinities, and a quiet, a signalling and a negative NaN.
_INVALID = np.array([0x7C00, 0xFC00, 0x7E00, 0x7C01, 0xFFFF], np.uint16)
_INFINITIES = {"infinite_halves": 0xFC007C00}
_FIRST_NORMAL, _LARGEST = 0x0400, 0x7BFF

_MISSED = Topic(
    "A check for invalid fp16 values goes wrong",
    "An overflowed or NaN tensor passes as valid, or a good one fails.",
    key="a-check-for-invalid-fp16-values-goes-wrong",
)
_UNPACKED = Topic(
    "fp16 values are read wrongly",
    "Weights and activations that are stored as fp16 change when they are loaded.",
    key="fp16-values-are-read-wrongly",
)
_PACKED = {"ordinary": HALF_ROUNDING, "small": SUBNORMALS, "large": HALF_ROUNDING}


def _each_pattern(setup: Setup, shader: str, expect: Reference, output: Element) -> Plan:
    """All 65,536 patterns in the chosen half of a word. The other half holds another, which must not matter."""
    patterns = np.arange(1 << 16, dtype=np.uint32)
    others = patterns * 40503 & 0xFFFF
    high = setup["half"] == "high"
    words = patterns << 16 | others if high else others << 16 | patterns

    def of_halves(m: Math, a: Bounds) -> Bounds:
        halves = (a.ideal.astype(np.uint32) >> 16 * high).astype(np.uint16).view(np.float16)
        return exactly(expect(m, exactly(halves)))

    operands = {"a": words.reshape(-1, 4)}
    return probe(setup, shader, operands, of_halves, output=output, uniforms={"high": high, **_INFINITIES})


def _validity(setup: Setup, valid: Array) -> Bounds:
    """A test by value needs the GPU to carry NaN and infinity, which it does not have to."""
    test = setup["half_test"]
    return exactly(valid).freed(test == "compare" or ~valid & (test != "bits"))


def _valid(setup: Setup) -> Plan:
    return _each_pattern(setup, "kernels/half_valid.glsl", lambda m, x: _validity(setup, np.isfinite(x.ideal)), "u32")


def _unpack(setup: Setup) -> Plan:
    def expect(m: Math, x: Bounds) -> Bounds:
        return rounded(x, FP16).needing(x.ideal)

    return _each_pattern(setup, "kernels/half_unpack.glsl", expect, "f32")


def _all_valid(setup: Setup) -> Plan:
    """A row for each invalid pattern in each position, and a clean one. Every row's padding is invalid."""
    (count,) = shape_of(setup, "one dimension", 1)
    spoilt = np.arange(count * len(_INVALID))
    shape = (len(spoilt) + 1, count + 2 - count % 2)
    limit_work(setup, math.prod(shape))
    bits = setup.rng.integers(0, _LARGEST + 1, shape, np.uint16) | setup.rng.integers(0, 2, shape, np.uint16) << 15
    bits[:, count:] = _INVALID[0]
    bits[-1, 0] = _LARGEST
    bits[spoilt, spoilt % count] = _INVALID[spoilt // count]
    tensors = (
        Tensor("x", Dense(shape, "f16", lanes=2, width=shape[1] // 2), bits.view(np.float16)),
        Tensor("result", Dense(shape[:1], "u32", lanes=1, width=1)),
    )

    def expect(m: Math, x: Bounds) -> Bounds:
        return _validity(setup, np.asarray(np.isfinite(x.ideal[:, :count]).all(1)))

    return Plan(
        tensors, [rows_step(setup, "kernels/half_all_valid.glsl", *tensors, expect, count=count, **_INFINITIES)]
    )


@cache
def _rounding_boundaries(region: str) -> Array:
    """Each half, the point midway to the next, and the floats on either side of that point, in both signs."""
    if region == "large":
        positive = np.array([65504, 65519.996, 65520, 65536, 70000, 1e5, 1e10, 3e38, np.inf, np.nan], np.float32)
    else:
        patterns = np.arange(*((0, _FIRST_NORMAL + 1) if region == "small" else (_FIRST_NORMAL, _LARGEST + 1)))
        halves = patterns.astype(np.uint16).view(np.float16).astype(np.float32)
        reported = np.array([1.000732421875] if region == "ordinary" else [], np.float32)
        positive = np.concatenate([reported, halves, inputs.with_neighbours((halves[:-1] + halves[1:]) / 2)])
    # Alternating, so that both halves of a word meet both signs.
    signs = np.resize(np.array([[1, -1], [-1, 1]], np.float32), (len(positive), 2))
    return np.asarray(positive[:, None] * signs)


def _nearest_half(m: Math, x: Bounds) -> Bounds:
    """Either neighbour is allowed. ML code expects the nearer one, except at a tie or between two subnormals."""
    nearest = x.ideal.astype(np.float16).astype(np.float64)
    tie = 2 * np.abs(nearest - x.ideal) == FP16.ulp(x.ideal)
    between_subnormals = (np.abs(x.ideal) < FP16.tiny) & (nearest != x.ideal)
    return x.needing(nearest, where=~(tie | between_subnormals))


def _rounding_mode(tensors: Mapping[str, Array]) -> dict[str, str]:
    x, packed = tensors["x"].astype(np.float64), tensors["result"].astype(np.float64)
    below, above = FP16.round_down(x), FP16.round_up(x)
    nearest = 2 * np.abs(packed - x) <= above - below
    modes = {
        "to nearest, ties to even": packed == x.astype(np.float16),
        "to nearest, ties away from zero": nearest & ((x - below != above - x) | (np.abs(packed) >= np.abs(x))),
        "to nearest": nearest,
        "toward zero": packed == np.where(x > 0, below, above),
        "toward minus infinity": packed == below,
        "toward plus infinity": packed == above,
    }
    return {ROUNDING_FACT: next((mode for mode, agrees in modes.items() if agrees.all()), "irregular")}


def _pack(setup: Setup) -> Plan:
    values = setup.inputs.get("x", _rounding_boundaries(setup["region"]))
    shape = (-(-values.size // 2), 2)
    width = math.isqrt(shape[0]) + 1
    tensors = (
        Tensor("x", Dense(shape, "f32", lanes=1, width=2 * width), values),
        Tensor("result", Dense(shape, "f16", lanes=2, width=width)),
    )
    step = rows_step(setup, "kernels/half_pack.glsl", *tensors, _nearest_half)
    whole_range = setup["region"] == "ordinary" and not setup.inputs
    return Plan(
        tensors,
        [step],
        measure=_rounding_mode if whole_range else None,
        texelwise=True,
        same_bounds_as=(setup.name, setup["region"]),
    )


_HALF = workload("low", "high")
_HALF_TEST = snippet("half_test", "bits")
_BY_TEST = "GLSL 4.60, 4.7.1 and 5.9: operations on bits are exact, but NaN need not be supported."
_TAILS: list[Choices] = [
    {"half_test": test, "stage": stage, "shape": shape}
    for test in _HALF_TEST.values
    for stage in STAGE.values
    for shape in (("21", "8", "1") if test == "bits" else ("21",))
]

CHECKS = [
    Check(
        name="half.valid",
        kind="kernel",
        build=_valid,
        axes={"half_test": _HALF_TEST, "half": _HALF, "stage": STAGE},
        topic=_MISSED,
        clause=_BY_TEST,
    ),
    Check(
        name="half.all_valid",
        kind="kernel",
        build=_all_valid,
        axes={"half_test": _HALF_TEST, "shape": shapes("21", "8", "1"), "stage": STAGE},
        suite=_TAILS,
        topic=_MISSED,
        clause=_BY_TEST,
    ),
    Check(
        name="half.unpack",
        kind="kernel",
        build=_unpack,
        axes={"half_decode": snippet("half_decode", "builtin"), "half": _HALF, "stage": STAGE},
        topic=_UNPACKED,
        clause="GLSL 4.60, 8.4: unpackHalf2x16 gives each half's value. A subnormal one may become zero.",
        reports=("R31",),
    ),
    Check(
        name="half.pack",
        kind="kernel",
        build=_pack,
        axes={"region": workload(*_PACKED), "stage": STAGE},
        topic=lambda choices: _PACKED[choices["region"]],
        clause="GLSL 4.60, 4.7.1 and 8.4: a conversion gives one of the two nearest values, by no set rounding mode.",
        reports=("R17",),
    ),
]
