"""GLSL's built-in functions on intervals: the `m` that every check's reference is written with."""

from dataclasses import dataclass, replace

import numpy as np

from gpudiag.numerics import Array
from gpudiag.numerics.accuracy import RULES, Formula
from gpudiag.numerics.arithmetic import Arithmetic, corners, magnitude
from gpudiag.numerics.bounds import Bounds, Operand, either, exactly, stack, where
from gpudiag.numerics.formats import Format


@dataclass(frozen=True)
class Math(Arithmetic):
    def at(self, to: Format) -> "Math":
        """The same specification's rules for another float type."""
        return Math(replace(self.precision, format=to))

    def call(self, name: str, argument: Operand) -> Bounds:
        """Any function in `accuracy.RULES`."""
        rule = RULES[name]
        x = self.abs(argument) if name == "cosh" else self.load(argument)
        ends = [(end, rule.exact(end)) for end in (x.lo, x.hi)[x.is_point :]]
        ideal = ends[0][1] if x.is_point and np.array_equal(x.lo, x.ideal) else rule.exact(x.ideal)
        lo, hi = ends[0][1], ends[-1][1]
        # No rule bounds the error at an infinite argument or at a pole.
        free = x.free | np.isinf(x.lo) | np.isinf(x.hi) | np.isinf(lo) | np.isinf(hi)
        if not x.is_point:
            free = free | np.isnan(lo) | np.isnan(hi)  # part of the interval is outside the domain
            lo, hi = _with_interior(name, x, lo, hi)
        if rule.bounded:
            for end, exact in ends:
                free = free | ~rule.bounded(end, exact, self.precision)

        def worst(formula: Formula) -> Array:
            if x.is_point:
                return np.asarray(formula(*ends[0], self.precision))
            errors = (np.where(np.isinf(exact), 0.0, formula(end, exact, self.precision)) for end, exact in ends)
            return np.asarray(np.fmax(*errors))

        result = self.result(ideal, lo, hi, free, worst(rule.error), rule.overflows)
        if needed := rule.needed_in(self.precision):
            margin = worst(needed)
            return replace(result, needed=(np.fmax(lo - margin, -np.inf), np.fmin(hi + margin, np.inf)))
        return result

    def exp(self, x: Operand) -> Bounds:
        return self.call("exp", x)

    def sqrt(self, x: Operand) -> Bounds:
        return self.call("sqrt", x)

    def pow(self, base: Operand, exponent: Operand) -> Bounds:
        """exp2(y * log2(x)). For x < 0 it is undefined, and ML code expects the CPU's answer."""
        x, y = self.load(base), self.load(exponent)
        ideal = np.power(x.ideal, y.ideal)
        size = self.call("exp2", self.mul(y, self.call("log2", self.abs(x))))
        formula = where(np.signbit(ideal), self.neg(size), size)
        limit = (x.ideal == 0) | ~np.isfinite(x.ideal) | ~np.isfinite(y.ideal) | np.isnan(ideal)
        result = where(limit, self.load(ideal), formula) if limit.any() else formula
        flushed = (x.lo <= 0) & (x.hi >= 0) & (x.lo != x.hi) | (y.lo <= 0) & (y.hi >= 0) & (y.lo != y.hi)
        return _unlimited(replace(result, ideal=ideal), flushed).freed(limit | (x.lo <= 0))

    def atan2(self, rise: Operand, run: Operand) -> Bounds:
        y, x = self.load(rise), self.load(run)
        ideal = np.arctan2(y.ideal, x.ideal)
        lo, hi = corners(np.arctan2, y, x)
        # On the negative axis a zero's sign picks between pi and -pi, and zeros may lose their sign.
        on_cut = (y.lo <= 0) & (y.hi >= 0) & (x.lo <= 0)
        origin = on_cut & (x.hi >= 0)
        either_side = on_cut & ~(origin & (x.lo == x.hi) & (y.lo == y.hi))
        lo, hi = np.where(either_side, -np.pi, lo), np.where(either_side, np.pi, hi)
        size, tiny, rule = np.maximum(abs(lo), abs(hi)), self.format.tiny, RULES["atan"]
        larger = np.maximum(magnitude(x), magnitude(y))
        quotient_overflows = (larger > 1 / tiny) | (magnitude(x) < magnitude(y) * tiny)
        free = x.free | y.free | origin | np.isinf(larger) | quotient_overflows & (magnitude(x) > 0)
        if not self.precision.vulkan:  # with no bound to keep, a driver may take x * x + y * y
            free = free | (larger * larger < tiny) | (larger * larger > 1 / tiny)

        error, needed = rule.error(None, size, self.precision), rule.needed_in(self.precision)
        assert needed
        margin = needed(None, size, self.precision)
        result = replace(self.result(ideal, lo, hi, free, error), needed=(lo - margin, hi + margin))
        nearest = self.format.round_down(np.arctan2(magnitude(y), x.hi) - error)
        return result.without(-nearest, nearest, on_cut & ~origin)

    def mod(self, dividend: Operand, divisor: Operand) -> Bounds:
        """x - y * floor(x / y), so mod(n, n) may be n. Index arithmetic relies on whole numbers being exact."""
        x, y = self.load(dividend), self.load(divisor)
        ideal = np.mod(x.ideal, y.ideal)
        quotient = self.div(x, y)
        whole = self.floor(quotient)
        formula = self._remainder(x, y, quotient, whole)
        limit = ~np.isfinite(x.ideal) | ~np.isfinite(y.ideal) | np.isnan(ideal)
        result = where(limit, exactly(ideal).freed(), either(replace(formula, ideal=ideal), ideal))
        small = np.abs(x.ideal) + np.abs(y.ideal) <= 1 / self.format.epsilon
        # Where the quotient may fall on either side of one whole number, the result is near 0 or near y.
        sides = [self._remainder(x, y, quotient, end) for end in (whole.lo, whole.hi)]
        above, below = np.minimum(sides[0].hi, sides[1].hi), np.maximum(sides[0].lo, sides[1].lo)
        result = result.without(above, below, ~limit & (whole.hi - whole.lo == 1))
        return result.needing(ideal, where=small & (x.ideal == np.rint(x.ideal)) & (y.ideal == np.rint(y.ideal)))

    def _remainder(self, x: Bounds, y: Bounds, quotient: Bounds, whole: Operand) -> Bounds:
        return either(self.sub(x, self.mul(y, whole)), self.mul(y, self.sub(quotient, whole)))

    def mix(self, first: Operand, second: Operand, weight: Operand) -> Bounds:
        """With a float weight, however its terms are grouped."""
        leaving, coming = self.mul(first, weight), self.mul(second, weight)
        as_specified = self.add(self.mul(first, self.sub(1.0, weight)), coming)
        as_a_step = self.fma(self.sub(second, first), weight, first)
        expanded = self.sum(stack([self.load(first), self.neg(leaving), coming]), -1)
        return either(as_specified, as_a_step, expanded)


def _with_interior(name: str, x: Bounds, at_lo: Array, at_hi: Array) -> tuple[Array, Array]:
    """A function's range over an interval, from its values at the ends."""
    lo, hi = np.fmin(at_lo, at_hi), np.fmax(at_lo, at_hi)
    width = x.hi - x.lo
    if name in ("sin", "cos"):
        bulge = np.minimum(width * width / 8, 2.0)  # the most that a curve with |f''| <= 1 leaves its chord
        return np.maximum(lo - bulge, -1.0), np.minimum(hi + bulge, 1.0)
    if name in ("tan", "reciprocal"):
        pole = (at_lo > at_hi) | (width > 1) if name == "tan" else (x.lo <= 0) & (x.hi >= 0) & (width > 0)
        return np.where(pole, -np.inf, lo), np.where(pole, np.inf, hi)
    return lo, hi


def _unlimited(x: Bounds, unknown: Array) -> Bounds:
    if not unknown.any():
        return x
    return Bounds(x.ideal, np.where(unknown, -np.inf, x.lo), np.where(unknown, np.inf, x.hi), x.free | unknown)
