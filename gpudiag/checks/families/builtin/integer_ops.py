"""Operators and built-ins on integers and bits, and conversions to and from them."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np
from numpy.random import Generator

from gpudiag.checks.families.builtin.declare import Builtin, Operands
from gpudiag.checks.families.builtin.operands import FLOAT_COUNT, INTEGER_COUNT, drawn, floats, integers, mediump_range
from gpudiag.checks.plan import Reference
from gpudiag.layouts import Element
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.formats import FP16, FP32, Format
from gpudiag.numerics.functions import Math

_FINITE = ("ordinary", "large")
_ROUNDING = 0.6  # of a step, as Direct3D allows when it converts to a normalised integer


def _exact(
    function: Callable[..., Array], output: Element, open_where: Callable[..., Array] | None = None
) -> Reference:
    """From `function(m, a, ...)` on int64 arrays, wrapped to 32 bits."""

    @wraps(function)
    def reference(m: Math, **operands: Bounds) -> Bounds:
        whole = [each.ideal.astype(np.int64) for each in operands.values()]
        result = exactly(np.asarray(function(m, *whole)).astype(np.int32 if output == "i32" else np.uint32))
        return result.freed(open_where(*whole)) if open_where else result

    return reference


def _plain(*signed: bool) -> dict[str, Operands]:
    return {"ordinary": drawn(lambda rng, of: [integers(rng, of, each) for each in signed])}


def _above_least(signed: bool) -> dict[str, Operands]:
    """Two operands, of which the second can be negated in mediump."""

    def operands(rng: Generator, of: Format) -> list[Array]:
        a, b = integers(rng, of, signed), integers(rng, of, signed)
        return [a, b if of == FP32 else np.maximum(b, mediump_range(signed)[0] + 1)]

    return {"ordinary": drawn(operands)}


def _divisions(signed: bool, negative: bool) -> Operands:
    def operands(rng: Generator, of: Format) -> list[Array]:
        a, b = integers(rng, of, signed), integers(rng, of, signed)
        if signed and not negative:
            a, b = np.maximum(a, ~a), np.maximum(b, ~b)
        # No language divides by zero, and the most negative number over -1 traps on a CPU.
        return [a, np.where((b == 0) | (b.astype(np.int64) == -1), 3, b).astype(a.dtype)]

    return drawn(operands)


def _shifts(signed: bool) -> dict[str, Operands]:
    def operands(rng: Generator, of: Format) -> list[Array]:
        a = integers(rng, of, signed)
        return [a, rng.integers(0, 32 if of == FP32 else 16, len(a)).astype(a.dtype)]

    return {"ordinary": drawn(operands)}


def _ordered(signed: bool) -> dict[str, Operands]:
    def operands(rng: Generator, of: Format) -> list[Array]:
        a, b, c = (integers(rng, of, signed) for _ in range(3))
        return [a, np.minimum(b, c), np.maximum(b, c)]

    return {"ordinary": drawn(operands)}


def _fitting(regions: dict[str, Operands], function: Callable[..., Array], signed: bool) -> dict[str, Operands]:
    """A result past 16 bits shows the width of mediump, which a driver may choose. So its first operand is halved until
    the result fits."""
    low, high = mediump_range(signed)

    def operands(seed: int, of: Format) -> list[Array]:
        first, *rest = regions["ordinary"](seed, of)
        for _ in range(16 if of != FP32 else 0):
            result = function(None, *(each.astype(np.int64) for each in (first, *rest)))
            first = np.where((result < low) | (result > high), first / 2, first).astype(first.dtype)
        return [first, *rest]

    return {"ordinary": operands}


def _quotient(m: Math, a: Bounds, b: Bounds) -> Bounds:
    """GLSL does not say which way a negative quotient rounds. ML code expects C's way, towards zero."""
    exact = a.ideal / b.ideal
    whole, negative = np.trunc(exact), (a.ideal < 0) | (b.ideal < 0)
    lo, hi = (np.where(negative, end(exact), whole) for end in (np.floor, np.ceil))
    return Bounds(whole, lo, hi, np.zeros(whole.shape, bool)).needing(whole)


def _negative(a: Array, b: Array) -> Array:
    return (a < 0) | (b < 0)


def _operators(group: str) -> list[Builtin]:
    signed = group == "int"
    element: Element = "i32" if signed else "u32"
    one, two = _plain(signed), _plain(signed, signed)
    # GLSL leaves the remainder of negative numbers undefined.
    divisions = {"ordinary": _divisions(signed, False)} | ({"undefined": _divisions(True, True)} if signed else {})

    def operator(
        name: str,
        function: Callable[..., Array],
        regions: dict[str, Operands] = two,
        mediump: bool = True,
        output: Element = element,
    ) -> Builtin:
        reference = _exact(function, output, _negative if regions is divisions else None)
        return Builtin(f"{group}_{name}", group, reference, regions, output, mediump=mediump)

    def growing(
        name: str, function: Callable[..., Array], regions: dict[str, Operands], mediump: bool = True
    ) -> Builtin:
        return operator(name, function, _fitting(regions, function, signed), mediump)

    # An unsigned result that wraps shows the width of mediump, which a driver may choose.
    both = [
        growing("negate", lambda m, a: -a, one, mediump=signed),
        operator("complement", lambda m, a: ~a, one, mediump=signed),
        growing("add", lambda m, a, b: a + b, two),
        growing("subtract", lambda m, a, b: a - b, _above_least(signed), mediump=signed),
        growing("multiply", lambda m, a, b: a * b, two),
        Builtin(f"{group}_divide", group, _quotient, divisions, element),
        operator("remainder", lambda m, a, b: np.fmod(a, b), divisions),
        operator("and", lambda m, a, b: a & b),
        operator("or", lambda m, a, b: a | b),
        operator("xor", lambda m, a, b: a ^ b),
        growing("shift_left", lambda m, a, b: a << b, _shifts(signed)),
        operator("shift_right", lambda m, a, b: a >> b, _shifts(signed)),
        operator("min", lambda m, a, b: np.minimum(a, b)),
        operator("max", lambda m, a, b: np.maximum(a, b)),
        operator("clamp", lambda m, a, b, c: np.clip(a, b, c), _ordered(signed)),
        operator("lessThan", lambda m, a, b: a < b, output="u32"),
        operator("lessThanEqual", lambda m, a, b: a <= b, output="u32"),
        operator("greaterThan", lambda m, a, b: a > b, output="u32"),
        operator("greaterThanEqual", lambda m, a, b: a >= b, output="u32"),
        operator("equal", lambda m, a, b: a == b, output="u32"),
        operator("notEqual", lambda m, a, b: a != b, output="u32"),
    ]
    if not signed:
        return both
    size = _exact(lambda m, a: abs(a), "i32", lambda a: a == -(1 << 31))
    magnitude = Builtin("int_abs", group, size, _fitting(one, lambda m, a: abs(a), signed), "i32")
    return [*both, magnitude, operator("sign", lambda m, a: np.sign(a), one)]


def _mix(name: str, output: Element) -> Builtin:
    def operands(rng: Generator, of: Format) -> list[Array]:
        a, b = (integers(rng, of, output == "i32") for _ in range(2))
        return [a, b, rng.integers(0, 2, len(a), np.uint32)]

    reference = _exact(lambda m, a, b, c: a + (b - a) * c, output)
    return Builtin(name, "integer_mix", reference, {"ordinary": drawn(operands)}, output)


def _bit(name: str, function: Callable[..., Array], regions: dict[str, Operands], output: Element = "u32") -> Builtin:
    return Builtin(name, "bits", _exact(function, output), regions, output, mediump=False)


def _fields(*signed: bool) -> dict[str, Operands]:
    """Values, then an offset and a width that the four lanes of a vector share."""

    def operands(rng: Generator, of: Format) -> list[Array]:
        offset = rng.integers(0, 32, INTEGER_COUNT // 4)
        width = rng.integers(0, 33 - offset)
        return [
            *(integers(rng, of, each) for each in signed),
            *(np.repeat(x, 4).astype(np.int32) for x in (offset, width)),
        ]

    return {"ordinary": drawn(operands)}


def _highest_bit(a: Array) -> Array:
    return np.asarray(np.frexp(a.astype(np.float64))[1] - 1)


def _extracted(a: Array, offset: Array, width: Array, signed: bool) -> Array:
    field = (a >> offset) & ((1 << width) - 1)
    return np.asarray(field - ((field << 1) & (1 << width)) * signed)


def _insertions(seed: int, of: Format) -> list[Array]:
    """The offset and the width share an operand, since OpenGL ES promises a compute shader only four buffers."""
    base, insert, offset, width = _fields(False, False)["ordinary"](seed, of)
    return [base, insert, offset | width << 8]


def _inserted(m: Math, a: Array, b: Array, c: Array) -> Array:
    offset, width = c & 255, c >> 8
    mask = ((1 << width) - 1) << offset
    return np.asarray(a & ~mask | (b << offset) & mask)


def _folded_product(product: Array) -> Array:
    return np.asarray((product >> 32) * 3 + product)


def _quantised(name: str, group: str, low: float, steps: int) -> list[Builtin]:
    """A pack function, and its inverse. Khronos' suites allow either neighbour; quantised models need the nearest."""
    output: Element = "i32" if low else "u32"

    def packed(m: Math, a: Bounds) -> Bounds:
        scaled = m.mul(m.clamp(a, low, 1.0), float(steps))
        nearest = np.ceil(scaled.lo - _ROUNDING), np.floor(scaled.hi + _ROUNDING)
        return Bounds(np.rint(scaled.ideal), np.floor(scaled.lo), np.ceil(scaled.hi), scaled.free, nearest)

    codes = np.resize(np.arange(-steps - 1 if low else 0, steps + 1), FLOAT_COUNT).astype("i4" if low else "u4")
    every_code = {"ordinary": drawn(lambda rng, of: [rng.permutation(codes)])}
    pack = Builtin(
        f"pack{name}",
        group,
        packed,
        floats(usual=1.25, only=_FINITE[:1]),
        output,
        scalar=False,
        mediump=False,
        declared_mediump=group == "pack8",
    )
    return [
        pack,
        replace(
            pack,
            name=f"unpack{name}",
            reference=lambda m, a: m.max(m.div(a, float(steps)), low),
            regions=every_code,
            output="f32",
        ),
    ]


def _half_bits(m: Math, a: Bounds) -> Bounds:
    near = rounded(m.load(a), FP16)
    ideal, lo, hi = (
        end.astype(np.float16).view(np.uint16).astype(np.float64) for end in (near.ideal, near.lo, near.hi)
    )
    return Bounds(ideal, np.minimum(lo, hi), np.maximum(lo, hi), near.free)


def _normal_halves(rng: Generator, of: Format) -> Array:
    """The `half` family has the rest: subnormals, overflow, infinity and NaN."""
    return inputs.binades(rng, FLOAT_COUNT, -13, 13)


def _conversion(
    name: str, reference: Reference, regions: dict[str, Operands], output: Element, **options: Any
) -> Builtin:
    return Builtin(name, "relational", reference, regions, output, **options)


def _normal_bits(rng: Generator, of: Format) -> list[Array]:
    return [inputs.binades(rng, FLOAT_COUNT, -126, 128).view(np.int32)]


def _scalings(rng: Generator, of: Format) -> list[Array]:
    """Every exponent that keeps the result normal."""
    values, exponents = inputs.binades(rng, FLOAT_COUNT, -20, 20), rng.integers(-126, 128, FLOAT_COUNT, np.int32)
    own = np.frexp(values)[1] - 1
    return [values, np.clip(exponents, -126 - own, 127 - own)]


_TRUTHS = {"ordinary": drawn(lambda rng, of: [rng.integers(0, 2, INTEGER_COUNT, np.uint32)])}
_WORD, _WORDS = _plain(False), _plain(False, False)
_ACROSS = {"scalar": False, "across_lanes": True}
_PACKING: dict[str, Any] = {"scalar": False, "mediump": False, "declared_mediump": True}

BUILTINS = [
    *_operators("int"),
    *_operators("uint"),
    _mix("int_mix", "i32"),
    _mix("uint_mix", "u32"),
    _conversion("float_to_int", lambda m, a: m.stepwise(np.trunc, a), floats(reach=31, only=_FINITE), "i32"),
    _conversion(
        "float_to_uint",
        lambda m, a: m.stepwise(np.trunc, a),
        floats(reach=32, undefined=lambda a: a < 0, only=_FINITE),
        "u32",
    ),
    _conversion("int_to_float", lambda m, a: m.load(a), _plain(True), "f32"),
    _conversion("uint_to_float", lambda m, a: m.load(a), _WORD, "f32"),
    _conversion("bool_to_float", lambda m, a: a, _TRUTHS, "f32"),
    _conversion(
        "floatBitsToInt",
        lambda m, a: a.ideal.astype(np.float32).view(np.int32),
        {"ordinary": drawn(lambda rng, of: [_normal_bits(rng, of)[0].view(np.float32)])},
        "i32",
        mediump=False,
    ),
    _conversion(
        "intBitsToFloat",
        lambda m, a: a.ideal.astype(np.int32).view(np.float32),
        {"ordinary": drawn(_normal_bits)},
        "f32",
        mediump=False,
    ),
    _conversion("any", lambda m, a: a.ideal.any(-1, keepdims=True), _TRUTHS, "u32", **_ACROSS),
    _conversion("all", lambda m, a: a.ideal.all(-1, keepdims=True), _TRUTHS, "u32", **_ACROSS),
    _conversion("not", lambda m, a: a.ideal == 0, _TRUTHS, "u32", scalar=False),
    _bit("bitfieldReverse", lambda m, a: np.sum([(a >> bit & 1) << (31 - bit) for bit in range(32)], 0), _WORD),
    _bit("bitCount", lambda m, a: np.bitwise_count(a), _WORD, "i32"),
    _bit("findLSB", lambda m, a: _highest_bit(a & -a), _WORD, "i32"),
    _bit("findMSB", lambda m, a: _highest_bit(a), _WORD, "i32"),
    _bit("findMSB_signed", lambda m, a: _highest_bit(np.maximum(a, ~a)), _plain(True), "i32"),
    _bit("bitfieldExtract", lambda m, a, b, c: _extracted(a, b, c, False), _fields(False)),
    _bit("bitfieldExtract_signed", lambda m, a, b, c: _extracted(a, b, c, True), _fields(True), "i32"),
    _bit("bitfieldInsert", _inserted, {"ordinary": _insertions}),
    _bit("uaddCarry", lambda m, a, b: (a + b) ^ (a + b) >> 32, _WORDS),
    _bit("usubBorrow", lambda m, a, b: (a - b) ^ (a < b), _WORDS),
    _bit("umulExtended", lambda m, a, b: _folded_product(a * b), _WORDS),
    _bit("imulExtended", lambda m, a, b: _folded_product(a * b), _plain(True, True), "i32"),
    Builtin("frexp_significand", "bits", lambda m, a: np.frexp(a.ideal)[0], floats(only=_FINITE), mediump=False),
    Builtin("frexp_exponent", "bits", lambda m, a: np.frexp(a.ideal)[1], floats(only=_FINITE), "i32", mediump=False),
    Builtin(
        "ldexp",
        "bits",
        lambda m, a, b: m.load(a.ideal * 2.0**b.ideal),
        {"ordinary": drawn(_scalings)},
        mediump=False,
    ),
    *_quantised("Unorm2x16", "pack16", 0.0, 65535),
    *_quantised("Snorm2x16", "pack16", -1.0, 32767),
    *_quantised("Unorm4x8", "pack8", 0.0, 255),
    *_quantised("Snorm4x8", "pack8", -1.0, 127),
    Builtin(
        "packHalf2x16",
        "pack16",
        _half_bits,
        {"ordinary": drawn(lambda rng, of: [_normal_halves(rng, of)])},
        "u32",
        **_PACKING,
    ),
    Builtin(
        "unpackHalf2x16",
        "pack16",
        lambda m, a: m.load(a.ideal.astype(np.uint16).view(np.float16)),
        {
            "ordinary": drawn(
                lambda rng, of: [_normal_halves(rng, of).astype(np.float16).view(np.uint16).astype(np.uint32)]
            )
        },
        **_PACKING,
    ),
]
