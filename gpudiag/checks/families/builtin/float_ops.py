"""Operators and built-ins on floats."""

import math
from typing import Any

import numpy as np

from gpudiag.checks.check import Topic
from gpudiag.checks.families.builtin.declare import Builtin, Operands
from gpudiag.checks.families.builtin.operands import floats
from gpudiag.checks.topics import INEXACT_MOD, LARGE_ANGLES, TANH_OVERFLOW
from gpudiag.numerics import Array
from gpudiag.numerics.accuracy import GROSS_ERROR
from gpudiag.numerics.bounds import Bounds, anything, either, exactly, stack, where
from gpudiag.numerics.formats import FP32, Format
from gpudiag.numerics.functions import Math

_ROUGH_TRIGONOMETRY = Topic(
    "Some trigonometric functions are rough",
    "They are right to only three or four digits, which is less than ML libraries' own tests expect.",
    key="some-trigonometric-functions-are-rough",
)
_HYPERBOLIC_RANGE = Topic(
    "Inverse hyperbolic functions fail on large inputs",
    "asinh and acosh lose their digits or overflow where the true result is a small number.",
    key="inverse-hyperbolic-functions-fail-on-large-inputs",
)
# Magnitudes for formulas that multiply several operands, whose intermediate results would otherwise overflow.
_PRODUCT_REACH = 40


def _ruled(name: str, group: str, topics: dict[str, Topic] | None = None, **regions: Any) -> Builtin:
    return Builtin(name, group, lambda m, a: m.call(name, a), floats(**regions), topics=topics or {})


def _stepwise(name: str, function: np.ufunc) -> Builtin:
    return Builtin(name, "rounding", lambda m, a: m.stepwise(function, a), floats())


def _round(m: Math, a: Bounds) -> Bounds:
    """Halves may go either way."""
    x = m.load(a)
    exact = np.abs(x.lo) >= 2.0**52
    lo, hi = np.where(exact, x.lo, np.ceil(x.lo - 0.5)), np.where(exact, x.hi, np.floor(x.hi + 0.5))
    return Bounds(np.rint(x.ideal), lo, hi, x.free | np.isinf(lo)).without(lo, hi, hi - lo == 1)


def _reciprocal(m: Math, a: Bounds) -> Bounds:
    return where(a.ideal == 0, m.div(1.0, a), m.call("reciprocal", a))


def _smoothstep(m: Math, a: Bounds, b: Bounds, c: Bounds) -> Bounds:
    t = m.clamp(m.div(m.sub(c, a), m.sub(b, a)), 0.0, 1.0)
    square = m.mul(t, t)
    expanded = m.sub(m.mul(3.0, square), m.mul(2.0, m.mul(square, t)))
    return either(m.mul(square, m.sub(3.0, m.mul(2.0, t))), expanded).freed(a.hi >= b.lo)


def _length(m: Math, a: Bounds) -> Bounds:
    return m.sqrt(m.max(m.dot(a, a, keepdims=True), 0.0))


def _normalize(m: Math, a: Bounds) -> Bounds:
    return either(m.div(a, _length(m, a)), m.mul(a, m.call("inversesqrt", m.dot(a, a, keepdims=True))))


def _refract(m: Math, a: Bounds, b: Bounds, c: Bounds) -> Bounds:
    eta, cosine = c[:, :1], m.dot(a, b, keepdims=True)
    eta2, cosine2 = m.mul(eta, eta), m.mul(cosine, cosine)
    k = either(m.sub(1.0, m.mul(eta2, m.sub(1.0, cosine2))), m.fma(eta2, cosine2, m.sub(1.0, eta2)))
    bent = m.sub(m.mul(eta, a), m.mul(m.fma(eta, cosine, m.sqrt(m.max(k, 0.0))), b))
    return where(m.less(k, 0.0), 0.0, bent)


def _cross(m: Math, a: Bounds, b: Bounds) -> Bounds:
    ahead, behind = [1, 2, 0, 3], [2, 0, 1, 3]
    products = m.sub(m.mul(a[:, ahead], b[:, behind]), m.mul(a[:, behind], b[:, ahead]))
    return where(np.arange(4) < 3, products, 0.0)


def _determinant(m: Math, a: Bounds) -> Bounds:
    return m.sub(m.mul(a[:, :1], a[:, 3:]), m.mul(a[:, 1:2], a[:, 2:3]))


def _with_no_precision(by_formula: Bounds, size: Array) -> Bounds:
    """The specifications give none. ML code relies on the formula's, and only a gross error is a fault."""
    margin = GROSS_ERROR * size
    return Bounds(
        by_formula.ideal,
        by_formula.lo - margin,
        by_formula.hi + margin,
        by_formula.free,
        (by_formula.lo, by_formula.hi),
    )


def _rough_determinant(m: Math, a: Bounds) -> Bounds:
    terms = np.abs(a.ideal[:, :1] * a.ideal[:, 3:]) + np.abs(a.ideal[:, 1:2] * a.ideal[:, 2:3])
    return _with_no_precision(_determinant(m, a), terms)


def _inverse(m: Math, a: Bounds) -> Bounds:
    adjugate, determinant = stack([a[:, 3], m.neg(a[:, 1]), m.neg(a[:, 2]), a[:, 0]]), _determinant(m, a)
    by_formula = either(m.div(adjugate, determinant), m.mul(adjugate, m.div(1.0, determinant)))
    largest = np.abs(by_formula.ideal).max(axis=1, keepdims=True)
    result = _with_no_precision(by_formula, largest)
    # A matrix that may be singular has no inverse to rely on.
    return where(result.free | ~np.isfinite(largest), anything(), result)


def _matrix_multiply(m: Math, a: Bounds, b: Bounds) -> Bounds:
    return m.fma(a[:, [0, 1, 0, 1]], b[:, [0, 0, 2, 2]], m.mul(a[:, [2, 3, 2, 3]], b[:, [1, 1, 3, 3]]))


def _geometric(name: str, reference: Any, arity: int, scalar: bool = True, **regions: Any) -> Builtin:
    operands = floats(arity, top=2.0**16, reach=_PRODUCT_REACH, **regions)
    return Builtin(name, "geometric", reference, operands, scalar=scalar, across_lanes=True)


def _mixed(name: str, reference: Any, arity: int = 2, topic: Topic | None = None, **regions: Any) -> Builtin:
    operands, topics = floats(arity, only=_ORDINARY, **regions), {"ordinary": topic} if topic else {}
    return Builtin(name, "mixed", reference, operands, topics=topics, scalar=False, mediump=False, across_lanes=True)


def _with_selector(operands: Operands) -> Operands:
    def selected(seed: int, of: Format) -> list[Array]:
        a, b = operands(seed, of)
        return [a, b, np.random.default_rng(seed).integers(0, 2, len(a), np.uint32)]

    return selected


def _powers() -> dict[str, Operands]:
    """An ordinary exponent is small, but its base need not be."""
    regions = floats(2, top=6.0, undefined=lambda a, b: (a < 0) | (a == 0) & (b <= 0))

    def ordinary(seed: int, of: Format) -> list[Array]:
        a, b = regions["ordinary"](seed, of)
        doublings = np.random.default_rng(seed).integers(0, 15, len(a)) * (np.arange(len(a)) >= len(a) // 2)
        return [np.ldexp(a, doublings) if of == FP32 else a, b]

    return regions | {"ordinary": ordinary}


def _not_positive(a: Array) -> Array:
    return a <= 0


def _zero_divisor(a: Array, b: Array) -> Array:
    return np.asarray(b == 0)


_ANGLES = {"ordinary": _ROUGH_TRIGONOMETRY, "large": LARGE_ANGLES}
_ROUGH = {"ordinary": _ROUGH_TRIGONOMETRY, "large": _ROUGH_TRIGONOMETRY}
_HYPERBOLIC = {"ordinary": _HYPERBOLIC_RANGE, "large": _HYPERBOLIC_RANGE}
_ORDINARY = ("ordinary",)

BUILTINS = [
    Builtin("negate", "rounding", lambda m, a: m.neg(a), floats()),
    Builtin("abs", "rounding", lambda m, a: m.abs(a), floats()),
    _stepwise("sign", np.sign),
    _stepwise("floor", np.floor),
    _stepwise("ceil", np.ceil),
    _stepwise("trunc", np.trunc),
    _stepwise("roundEven", np.rint),
    _stepwise("modf_whole", np.trunc),
    Builtin("round", "rounding", _round, floats()),
    Builtin("fract", "rounding", lambda m, a: m.sub(a, m.floor(a)), floats()),
    Builtin(
        "modf_fraction",
        "rounding",
        lambda m, a: m.sub(a, m.stepwise(np.trunc, a)),
        floats(undefined=np.isinf, only=("ordinary", "large", "special")),
    ),
    Builtin("radians", "rounding", lambda m, a: m.mul(a, math.pi / 180), floats()),
    Builtin("degrees", "rounding", lambda m, a: m.mul(a, 180 / math.pi), floats()),
    _ruled("exp", "exponential", top=80.0),
    _ruled("exp2", "exponential", top=120.0),
    _ruled("log", "exponential", undefined=_not_positive),
    _ruled("log2", "exponential", undefined=_not_positive),
    _ruled("sqrt", "exponential", undefined=lambda a: a < 0),
    _ruled("inversesqrt", "exponential", undefined=_not_positive),
    Builtin("reciprocal", "exponential", _reciprocal, floats(singular=lambda a: a == 0)),
    Builtin("pow", "exponential", lambda m, a, b: m.pow(a, b), _powers()),
    _ruled("sin", "trigonometry", _ANGLES, top=100.0),
    _ruled("cos", "trigonometry", _ANGLES, top=100.0),
    _ruled("tan", "trigonometry", _ANGLES, top=100.0),
    _ruled("asin", "trigonometry", _ROUGH, top=1.0, undefined=lambda a: abs(a) > 1),
    _ruled("acos", "trigonometry", _ROUGH, top=1.0, undefined=lambda a: abs(a) > 1),
    _ruled("atan", "trigonometry", _ROUGH),
    Builtin(
        "atan2",
        "trigonometry",
        lambda m, a, b: m.atan2(a, b),
        floats(2, undefined=lambda a, b: (a == 0) & (b == 0)),
        topics=_ROUGH,
    ),
    _ruled("sinh", "hyperbolic", top=80.0),
    _ruled("cosh", "hyperbolic", top=80.0),
    _ruled("tanh", "hyperbolic", {"large": TANH_OVERFLOW}, top=40.0),
    _ruled("asinh", "hyperbolic", _HYPERBOLIC, top=4.0),
    _ruled("acosh", "hyperbolic", _HYPERBOLIC, undefined=lambda a: a < 1),
    _ruled("atanh", "hyperbolic", top=1.0, undefined=lambda a: abs(a) >= 1),
    Builtin("add", "arithmetic", lambda m, a, b: m.add(a, b), floats(2)),
    Builtin("subtract", "arithmetic", lambda m, a, b: m.sub(a, b), floats(2)),
    Builtin("multiply", "arithmetic", lambda m, a, b: m.mul(a, b), floats(2)),
    Builtin("divide", "arithmetic", lambda m, a, b: m.div(a, b), floats(2, singular=_zero_divisor)),
    Builtin(
        "mod",
        "arithmetic",
        lambda m, a, b: m.mod(a, b),
        floats(2, reach=_PRODUCT_REACH, singular=_zero_divisor),
        topics={"ordinary": INEXACT_MOD, "large": INEXACT_MOD},
    ),
    Builtin("min", "arithmetic", lambda m, a, b: m.min(a, b), floats(2)),
    Builtin("max", "arithmetic", lambda m, a, b: m.max(a, b), floats(2)),
    Builtin("step", "arithmetic", lambda m, a, b: m.logical_not(m.less(b, a)), floats(2)),
    Builtin("multiply_add", "arithmetic", lambda m, a, b, c: m.fma(a, b, c), floats(3, reach=_PRODUCT_REACH)),
    Builtin("clamp", "arithmetic", lambda m, a, b, c: m.clamp(a, b, c), floats(3, undefined=lambda a, b, c: b > c)),
    Builtin("mix", "arithmetic", lambda m, a, b, c: m.mix(a, b, c), floats(3, reach=_PRODUCT_REACH)),
    Builtin("smoothstep", "arithmetic", _smoothstep, floats(3, reach=_PRODUCT_REACH, undefined=lambda a, b, c: a >= b)),
    Builtin(
        "mix_bool",
        "arithmetic",
        lambda m, a, b, c: where(c, m.load(b), m.load(a)),
        {name: _with_selector(each) for name, each in floats(2).items()},
    ),
    Builtin("fma", "fused", lambda m, a, b, c: m.fma(a, b, c), floats(3, reach=_PRODUCT_REACH)),
    _geometric("length", _length, 1),
    _geometric("normalize", _normalize, 1, singular=lambda a: a == 0),
    _geometric("distance", lambda m, a, b: _length(m, m.sub(a, b)), 2),
    _geometric("dot", lambda m, a, b: m.dot(a, b, keepdims=True), 2),
    _geometric(
        "reflect",
        lambda m, a, b: m.sub(a, m.mul(m.mul(2.0, m.dot(a, b, keepdims=True)), b)),
        2,
        usual=4.0,
        only=_ORDINARY,
    ),
    _geometric(
        "faceforward",
        lambda m, a, b, c: where(m.less(m.dot(b, c, keepdims=True), 0.0), m.load(a), m.neg(a)),
        3,
        only=_ORDINARY,
    ),
    _geometric("refract", _refract, 3, usual=2.0, only=_ORDINARY),
    _geometric("cross", _cross, 2, scalar=False),
    _geometric("transpose", lambda m, a: m.load(a[:, [0, 2, 1, 3]]), 1, scalar=False, only=_ORDINARY),
    _geometric("determinant", _rough_determinant, 1, scalar=False, only=_ORDINARY),
    _geometric("inverse", _inverse, 1, scalar=False, only=_ORDINARY),
    _geometric("matrixCompMult", lambda m, a, b: m.mul(a, b), 2, scalar=False, only=_ORDINARY),
    _geometric(
        "outerProduct", lambda m, a, b: m.mul(a[:, [0, 1, 0, 1]], b[:, [0, 0, 1, 1]]), 2, scalar=False, only=_ORDINARY
    ),
    _geometric("matrix_multiply", _matrix_multiply, 2, scalar=False, only=_ORDINARY),
    _mixed("add_scalar", lambda m, a, b: m.add(a, b[:, :1])),
    _mixed("multiply_scalar", lambda m, a, b: m.mul(a, b[:, :1])),
    _mixed("divide_scalar", lambda m, a, b: m.div(a, b[:, :1]), singular=_zero_divisor),
    _mixed("mod_scalar", lambda m, a, b: m.mod(a, b[:, [0] * 4]), topic=INEXACT_MOD, singular=_zero_divisor),
    _mixed("min_scalar", lambda m, a, b: m.min(a, b[:, :1])),
    _mixed("max_scalar", lambda m, a, b: m.max(a, b[:, :1])),
    _mixed("step_scalar", lambda m, a, b: m.logical_not(m.less(a, b[:, :1]))),
    _mixed("clamp_scalar", lambda m, a, b, c: m.clamp(a, b[:, :1], c[:, :1]), 3, undefined=lambda a, b, c: b > c),
    _mixed("mix_scalar", lambda m, a, b, c: m.mix(a, b, c[:, :1]), 3),
    _mixed("dot_vec2", lambda m, a, b: m.dot(a[:, :2], b[:, :2], keepdims=True)),
    _mixed("dot_vec3", lambda m, a, b: m.dot(a[:, :3], b[:, :3], keepdims=True)),
    Builtin("lessThan", "relational", lambda m, a, b: m.less(a, b), floats(2), "u32"),
    Builtin("lessThanEqual", "relational", lambda m, a, b: m.less_equal(a, b), floats(2), "u32"),
    Builtin("greaterThan", "relational", lambda m, a, b: m.less(b, a), floats(2), "u32"),
    Builtin("greaterThanEqual", "relational", lambda m, a, b: m.less_equal(b, a), floats(2), "u32"),
    Builtin("equal", "relational", lambda m, a, b: m.equal(a, b), floats(2), "u32"),
    Builtin("notEqual", "relational", lambda m, a, b: m.logical_not(m.equal(a, b)), floats(2), "u32"),
    Builtin("float_to_bool", "relational", lambda m, a: m.logical_not(m.equal(a, 0.0)), floats(), "u32"),
    Builtin("isnan", "relational", lambda m, a: exactly(np.isnan(a.ideal)).freed(a.free), floats(), "u32"),
    Builtin("isinf", "relational", lambda m, a: exactly(np.isinf(a.ideal)).freed(a.free), floats(), "u32"),
]
