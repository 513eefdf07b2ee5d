"""How accurate each one-argument function has to be. `check` and `sweep` both judge by this table.

A rule is a formula in the input x, the exact result y and the precision p. It uses only operators, numpy's ufuncs,
`np.where` and `p.format.ulp`, so that a sweep can trace it into GLSL. Where a specification says "inherited from" an
equation, the formula is an upper bound on that equation's error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpudiag.numerics.formats import FP16, FP32, MEDIUMP
from gpudiag.numerics.precision import Precision

Formula = Callable[[Any, Any, Precision], Any]

# About the absolute tolerance that ML libraries' own tests give fp32 results.
_ML_TOLERANCE = 2.0**-16
_ORDINARY_ANGLE = 128.0
# GLSL gives trigonometry no precision, and Direct3D, which browsers on Windows compile to, lets sin be 0.0008 off. Only
# a result that is forty times further off than that is taken for no approximation of the function at all.
GROSS_ERROR = 2.0**-5


@dataclass(frozen=True)
class Rule:
    exact: Callable[[Any], Any]
    error: Formula  # absolute
    bounded: Formula | None = None  # where the specification gives any bound; by default wherever y is finite
    needed: Formula | None = None  # the error that ML code can bear in fp32, where `error` may be more
    needed_narrow: Formula | None = None  # the same in mediump and fp16
    overflows: bool = False  # whether a result past the range must be infinity or the largest value

    def needed_in(self, p: Precision) -> Formula | None:
        return self.needed_narrow if p.narrow else self.needed


def _ulps(count: float) -> Formula:
    return lambda x, y, p: count * p.format.ulp(y)


def _or_gross(vulkan_error: Formula) -> Formula:
    return lambda x, y, p: vulkan_error(x, y, p) if p.vulkan else np.maximum(vulkan_error(x, y, p), GROSS_ERROR)


def _rounded_up(error: Formula) -> Formula:
    return lambda x, y, p: error(x, y, p) + p.format.ulp(y)


def _exp_error(x: Any, y: Any, p: Precision) -> Any:
    base = {FP32: 3, MEDIUMP: 2, FP16: 1}[p.format]
    return (base + 2 * np.minimum(abs(x), 256.0)) * p.format.ulp(y)


def _exp_bounded(x: Any, y: Any, p: Precision) -> Any:
    """Far beyond this, the permitted error outgrows the result."""
    return x < 512.0


def _log_floor(p: Precision) -> float:
    return 2.0**-7 if p.narrow else 2.0**-21


def _log_error(x: Any, y: Any, p: Precision) -> Any:
    return np.where((x >= 0.5) & (x <= 2.0), _log_floor(p), 3 * p.format.ulp(y))


def _sin_error(x: Any, y: Any, p: Precision) -> Any:
    """Vulkan's within [-pi, pi], and Khronos' conformance suites' beyond."""
    inside, slope = (2.0**-7, 2.0**-8) if p.narrow else (2.0**-11, 2.0**-12)
    return np.maximum(inside, np.minimum(abs(x) * slope, 2.0))


def _sin_bounded(x: Any, y: Any, p: Precision) -> Any:
    return abs(x) <= (math.pi if p.vulkan or p.narrow else _ORDINARY_ANGLE)


def _sin_needed(x: Any, y: Any, p: Precision) -> Any:
    return np.minimum(_ML_TOLERANCE + abs(x) * 2.0**-22, 2.0**-11)


def _through_tan(sin_error: Formula) -> Formula:
    """sin / cos, while the cosine's error is under half the cosine; no limit nearer to a pole."""

    def error(x: Any, y: Any, p: Precision) -> Any:
        share = sin_error(x, y, p) * np.sqrt(1 + y * y)
        quotient = share * (1 + abs(y)) / (1 - share)
        return np.where(share < 0.5, quotient + 6 * p.format.epsilon * (abs(y) + quotient), math.inf)

    return error


def _atan_error(x: Any, y: Any, p: Precision) -> Any:
    return 5 * p.format.ulp(y) + 2.0**-7 if p.narrow else 4096 * p.format.ulp(y)


def _atan_bounded(x: Any, y: Any, p: Precision) -> Any:
    """Its usual form takes 1 / x. Where there is no bound to keep, another may take x * x."""
    return abs(x) <= (1 / p.format.tiny if p.vulkan else p.format.tiny**-0.5)


def _asin_error(x: Any, y: Any, p: Precision) -> Any:
    """atan(x, sqrt(1 - x * x)), whose subtraction cancels near 1."""
    return _atan_error(x, y, p) + (2.0**-5 if p.narrow else 2.0**-11)


def _ml_tolerance(x: Any, y: Any, p: Precision) -> Any:
    return _ML_TOLERANCE * np.maximum(abs(y), 1.0)


def _exp_limit(p: Precision) -> float:
    """Below it, exp(x) and exp(-x) are both normal, and so may be divided by."""
    return min(math.log(p.format.largest) - 1, -math.log(p.format.tiny) - 0.1)


def _sinh_error(x: Any, y: Any, p: Precision) -> Any:
    """(exp(x) -+ exp(-x)) / 2. Its exp overflows a little before the result does."""
    return np.where(abs(x) < _exp_limit(p), (9 + 2 * abs(x)) * p.format.epsilon * (1 + abs(y)), p.format.largest)


def _tanh_error(x: Any, y: Any, p: Precision) -> Any:
    return (15 + 4 * np.minimum(abs(x), _exp_limit(p) / 2)) * p.format.epsilon


def _asinh_error(x: Any, y: Any, p: Precision) -> Any:
    """log(x + sqrt(x * x + 1)), whose sum cancels for negative x."""
    share = 10 * p.format.epsilon * (1 + np.where(x < 0, 2 * x * x, 0.0))
    return np.minimum(2 * share, 1.0) + _log_floor(p) + 3 * p.format.ulp(y)


def _asinh_bounded(x: Any, y: Any, p: Precision) -> Any:
    return x * x < np.where(x < 0, 0.02 / p.format.epsilon, p.format.largest / 2)


def _acosh_error(x: Any, y: Any, p: Precision) -> Any:
    """log(x + sqrt(x * x - 1)), whose difference cancels near 1."""
    epsilon = p.format.epsilon
    return epsilon * (10 + 2 / np.maximum(y, math.sqrt(epsilon))) + _log_floor(p) + 3 * p.format.ulp(y)


RULES = {
    "exp": Rule(np.exp, _exp_error, _exp_bounded, overflows=True),
    "exp2": Rule(np.exp2, _exp_error, _exp_bounded, overflows=True),
    "log": Rule(np.log, _log_error),
    "log2": Rule(np.log2, _log_error),
    "inversesqrt": Rule(lambda x: 1 / np.sqrt(x), _ulps(2)),
    # 1 / inversesqrt(x)
    "sqrt": Rule(
        np.sqrt, lambda x, y, p: 3 * p.format.epsilon * np.minimum(y, p.format.largest) + 2.5 * p.format.ulp(y)
    ),
    "reciprocal": Rule(
        np.reciprocal, _ulps(2.5), lambda x, y, p: (abs(x) >= p.format.tiny) & (abs(y) >= p.format.tiny)
    ),
    "sin": Rule(np.sin, _or_gross(_sin_error), _sin_bounded, _sin_needed, _rounded_up(_sin_error)),
    "cos": Rule(np.cos, _or_gross(_sin_error), _sin_bounded, _sin_needed, _rounded_up(_sin_error)),
    "tan": Rule(
        np.tan,
        _through_tan(_or_gross(_sin_error)),
        _sin_bounded,
        _through_tan(_sin_needed),
        _rounded_up(_through_tan(_sin_error)),
    ),
    "asin": Rule(np.arcsin, _or_gross(_asin_error), None, _ml_tolerance, _rounded_up(_asin_error)),
    "acos": Rule(np.arccos, _or_gross(_asin_error), None, _ml_tolerance, _rounded_up(_asin_error)),
    "atan": Rule(np.arctan, _or_gross(_atan_error), _atan_bounded, _ml_tolerance, _rounded_up(_atan_error)),
    "sinh": Rule(np.sinh, _sinh_error, lambda x, y, p: abs(x) < _exp_limit(p)),
    "cosh": Rule(np.cosh, _sinh_error, lambda x, y, p: abs(x) < _exp_limit(p)),
    # An equivalent form takes exp(2x), and may give infinity over infinity once that overflows.
    "tanh": Rule(
        np.tanh,
        _tanh_error,
        lambda x, y, p: abs(x) < _exp_limit(p) / 2,
        lambda x, y, p: np.where(abs(x) > 20.0, 2 * p.format.epsilon, _ML_TOLERANCE),
    ),
    "asinh": Rule(np.arcsinh, _asinh_error, _asinh_bounded, _ml_tolerance),
    "acosh": Rule(np.arccosh, _acosh_error, lambda x, y, p: x * x < p.format.largest / 2),
    # log((1 + x) / (1 - x)) / 2
    "atanh": Rule(np.arctanh, lambda x, y, p: 4 * p.format.epsilon + _log_floor(p) + 3 * p.format.ulp(y)),
}
