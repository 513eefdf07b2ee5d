"""Interval arithmetic under the rules that GLSL, GLSL ES and Vulkan share.

"Correctly rounded" means either neighbour, any subnormal may become zero, and nothing is promised once a NaN
appears. Where the dialect has infinities, one that is certain behaves as in IEEE 754. An overflow is promised only as
a result: another grouping may avoid it, so nothing is promised of what is computed from it. Callers silence numpy's
floating-point warnings.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds, Operand, exactly
from gpudiag.numerics.formats import Format
from gpudiag.numerics.precision import Precision

Axis = int | tuple[int, ...]


def rounded(value: Operand, to: Format, infinities: bool = False) -> Bounds:
    """Every value that converting to a format may give. With `infinities`, a certain one stays a promise."""
    x = exactly(value)
    if x.rounded_to == to:
        return x
    lo = np.asarray(to.round_down(x.lo))
    fits = x.is_point and np.array_equal(lo.view(np.int64), np.asarray(x.lo).view(np.int64))
    hi = lo if fits else np.asarray(to.round_up(x.hi))
    beyond, subnormal = _outside_range(lo, to)
    if not fits:
        beyond_hi, subnormal_hi = _outside_range(hi, to)
        beyond, subnormal = beyond | beyond_hi, subnormal | subnormal_hi
    # Few values are out of range, so they are picked out and mended apart.
    if (at := np.flatnonzero(beyond | subnormal)).size:
        ideal, ends = np.broadcast_to(x.ideal, lo.shape).flat[at], (lo.flat[at], hi.flat[at])
        new_lo, new_hi = _in_range(ideal, ends[0], to, -1), _in_range(ideal, ends[1], to, 1)
        if fits and not np.array_equal(new_lo, new_hi, equal_nan=True):
            hi = lo.copy()
        lo.flat[at], hi.flat[at] = new_lo, new_hi
        if infinities:
            beyond = beyond & ~(np.isinf(lo) & (lo == hi))
    return Bounds(x.ideal, lo, hi, x.free | beyond, x.needed, to)


def _outside_range(end: Array, to: Format) -> tuple[Array, Array]:
    size = np.abs(end)
    return ~(size <= to.largest), (size < to.tiny) & (size > 0)


def _in_range(ideal: Array, end: Array, to: Format, outward: int) -> Array:
    """One end of an interval: a finite overflow may give the largest value or infinity, and a subnormal zero."""
    end, step = end * outward, to.tiny * to.epsilon
    end = np.where((np.abs(end) < to.tiny) & (end != 0), np.maximum(np.ceil(end / step) * step, 0.0), end)
    end = np.where((end < -to.largest) & np.isfinite(ideal), -to.largest, end)
    end = np.where((end > to.largest) | np.isnan(end) & ~np.isnan(ideal), np.inf, end)
    return np.asarray(end * outward)


def _sum_towards(a: Array, b: Array, outward: int) -> Array:
    """a + b, moved outward where float64 itself had to round."""
    total = a + b
    from_b = total - a
    lost = (a - (total - from_b)) + (b - from_b)
    return np.where(lost * outward > 0, total + outward * np.abs(total) * 2.0**-52, total)


def corners(operation: np.ufunc, a: Bounds, b: Bounds) -> tuple[Array, Array]:
    """The range of an operation that is monotonic in each operand."""
    results = [operation(x, y) for x in (a.lo, a.hi)[a.is_point :] for y in (b.lo, b.hi)[b.is_point :]]
    return reduce(np.fmin, results), reduce(np.fmax, results)


def magnitude(x: Bounds) -> Array:
    return np.asarray(np.abs(x.lo) if x.is_point else np.maximum(np.abs(x.lo), np.abs(x.hi)))


@dataclass(frozen=True)
class Arithmetic:
    precision: Precision

    @property
    def format(self) -> Format:
        return self.precision.format

    def load(self, value: Operand) -> Bounds:
        return rounded(value, self.format, self.precision.infinities)

    def from_bits(self, value: Operand) -> Bounds:
        """What a bit cast makes of a float's bits."""
        x = exactly(value)
        if not (self.precision.infinities and self.precision.cast_infinities and x.free.any()):
            return x
        return replace(x, free=x.free & ~np.isinf(x.ideal))

    def result(
        self, ideal: Array, lo: Array, hi: Array, free: Array, error: Array | float = 0.0, overflows: bool = False
    ) -> Bounds:
        """An operation's exact range, widened by its permitted error and rounded.

        `overflows` is for the operations that must give infinity or the largest value where the dialect has infinities.
        """
        if self.precision.slack:
            error = error + self.precision.slack * np.minimum(np.maximum(abs(lo), abs(hi)), self.format.largest)
        if np.ndim(error) or error:
            lo, hi = lo - error, hi + error
        free = free | np.isnan(ideal)
        result = self.load(Bounds(ideal, lo, hi, free))
        if overflows and self.precision.infinities and (result.free != free).any():
            # With no `rounded_to`, an operation that loads it sees the overflow again, and promises nothing.
            return Bounds(ideal, result.lo, result.hi, np.broadcast_to(free, result.free.shape))
        return result

    def add(self, first: Operand, second: Operand) -> Bounds:
        a, b = self.load(first), self.load(second)
        lo, hi = _sum_towards(a.lo, b.lo, -1), _sum_towards(a.hi, b.hi, 1)
        return self.result(a.ideal + b.ideal, lo, hi, a.free | b.free, overflows=True)

    def neg(self, value: Operand) -> Bounds:
        x = self.load(value)
        lo = -x.hi
        return Bounds(-x.ideal, lo, lo if x.is_point else -x.lo, x.free, None, x.rounded_to)

    def sub(self, first: Operand, second: Operand) -> Bounds:
        return self.add(first, self.neg(second))

    def mul(self, first: Operand, second: Operand) -> Bounds:
        a, b = self.load(first), self.load(second)
        ideal, free = a.ideal * b.ideal, a.free | b.free
        if self.precision.infinities and (infinite := np.isinf(ideal)).any():
            free = free | infinite & (_may_be_zero(a) | _may_be_zero(b))
        return self.result(ideal, *corners(np.multiply, a, b), free, overflows=True)

    def div(self, first: Operand, second: Operand) -> Bounds:
        """2.5 ULP while the divisor and its reciprocal are both normal."""
        a, b = self.load(first), self.load(second)
        ideal, tiny = a.ideal / b.ideal, self.format.tiny
        lo, hi = corners(np.divide, a, b)
        error = 2.5 * self.format.ulp(np.maximum(abs(lo), abs(hi)))
        near_zero, huge = (b.lo < tiny) & (b.hi > -tiny), magnitude(b) > 1 / tiny
        infinite = np.zeros((), bool)
        if near_zero.any() or huge.any():
            unknown = near_zero & (b.lo != b.hi)
            lo, hi = np.where(unknown, -np.inf, lo), np.where(unknown, np.inf, hi)
            # A subnormal reciprocal may be flushed, and has lost bits if it is not.
            lo, hi = np.where(huge, np.minimum(lo * 2, 0), lo), np.where(huge, np.maximum(hi * 2, 0), hi)
            ideal = np.where(unknown & (a.lo <= 0) & (a.hi >= 0), np.nan, ideal)
            if self.precision.infinities and self.precision.division_by_zero:
                # Only this infinity has a certain sign: a GPU with one zero gives it for a negative dividend too.
                infinite = (a.lo >= tiny) & (b.lo == b.hi) & (lo == np.inf)
        quotient = self.result(ideal, lo, hi, a.free | b.free | near_zero & ~infinite | huge, error, overflows=True)
        if not (self.precision.division_saturates and infinite.any()):
            return quotient
        saturated = replace(quotient, lo=np.where(infinite, self.format.largest, quotient.lo), rounded_to=None)
        return saturated.needing(np.inf, where=infinite)

    def fma(self, first: Operand, second: Operand, addend: Operand) -> Bounds:
        """Fused or not."""
        return self.add(self.mul(first, second), addend)

    def abs(self, value: Operand) -> Bounds:
        x = self.load(value)
        hi = magnitude(x)
        lo = hi if x.is_point else np.maximum(np.maximum(x.lo, -x.hi), 0.0)
        return Bounds(np.abs(x.ideal), lo, hi, x.free, None, x.rounded_to)

    def min(self, first: Operand, second: Operand) -> Bounds:
        """With one NaN operand, either operand may come back."""
        a, b = self.load(first), self.load(second)
        return Bounds(np.minimum(a.ideal, b.ideal), np.fmin(a.lo, b.lo), np.fmin(a.hi, b.hi), a.free | b.free)

    def max(self, first: Operand, second: Operand) -> Bounds:
        return self.neg(self.min(self.neg(first), self.neg(second)))

    def clamp(self, value: Operand, low: Operand, high: Operand) -> Bounds:
        return self.min(self.max(value, low), high).freed(exactly(low).hi > exactly(high).lo)

    def stepwise(self, function: np.ufunc, value: Operand) -> Bounds:
        """An exact function that never decreases: floor, ceil, trunc, rint, sign."""
        x = self.load(value)
        lo = function(x.lo)
        # No whole number is nearest to an infinity.
        result = Bounds(function(x.ideal), lo, lo if x.is_point else function(x.hi), x.free | np.isinf(lo))
        return result if x.is_point else result.without(lo, result.hi, result.hi - lo == 1)

    def floor(self, value: Operand) -> Bounds:
        return self.stepwise(np.floor, value)

    def less(self, first: Operand, second: Operand) -> Bounds:
        """1 or 0."""
        a, b = self.load(first), self.load(second)
        return _truth(a.ideal < b.ideal, a.hi < b.lo, a.lo < b.hi, a.free | b.free)

    def less_equal(self, first: Operand, second: Operand) -> Bounds:
        a, b = self.load(first), self.load(second)
        return _truth(a.ideal <= b.ideal, a.hi <= b.lo, a.lo <= b.hi, a.free | b.free)

    def equal(self, first: Operand, second: Operand) -> Bounds:
        a, b = self.load(first), self.load(second)
        return _truth(
            a.ideal == b.ideal, (a.lo == b.hi) & (a.hi == b.lo), (a.lo <= b.hi) & (b.lo <= a.hi), a.free | b.free
        )

    def logical_not(self, truth: Bounds) -> Bounds:
        return Bounds(1 - truth.ideal, 1 - truth.hi, 1 - truth.lo, truth.free)

    def sum(self, terms: Operand, axis: Axis, keepdims: bool = False, extra_roundings: int = 0) -> Bounds:
        """Valid for every order and grouping of the additions."""
        x = self.load(terms)

        def total(values: Array) -> Array:
            return np.asarray(values.sum(axis, keepdims=keepdims))

        ideal, size = total(x.ideal), total(magnitude(x))
        roundings = x.ideal.size // ideal.size - 1 + extra_roundings
        growth = np.expm1(roundings * np.log1p(self.format.epsilon + self.precision.slack))
        error = growth * size + roundings * self.format.tiny
        if not self.precision.slack:
            # Whole numbers add exactly while every partial sum fits the significand.
            whole = total((x.lo != x.hi) | (x.lo != np.rint(x.lo))) == 0
            error = np.where(whole & (size <= 2 / self.format.epsilon), 0.0, error)
        may_overflow = ~(size + error <= self.format.largest)
        error = np.where(np.isfinite(size), error, 0.0)
        return self.result(ideal, total(x.lo), total(x.hi), (total(x.free) > 0) | may_overflow, error)

    def dot(self, first: Operand, second: Operand, axis: Axis = -1, keepdims: bool = False) -> Bounds:
        # Factoring a shared operand out of two products moves one rounding from the products to the sum.
        return self.sum(self.mul(first, second), axis, keepdims, extra_roundings=1)

    def largest(self, values: Operand, axis: Axis, keepdims: bool = False) -> Bounds:
        x = self.load(values)
        lo, hi = (np.nanmax(end, axis, keepdims=keepdims, initial=-np.inf) for end in (x.lo, x.hi))
        free = np.asarray(x.free.any(axis, keepdims=keepdims))
        return Bounds(x.ideal.max(axis, keepdims=keepdims), lo, hi, free, rounded_to=x.rounded_to)


def _may_be_zero(x: Bounds) -> Array:
    return np.asarray((x.lo <= 0) & (x.hi >= 0))


def _truth(ideal: Array, surely: Array, possibly: Array, free: Array) -> Bounds:
    return Bounds(ideal.astype(np.float64), surely.astype(np.float64), possibly.astype(np.float64), free)
