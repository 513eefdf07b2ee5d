"""The two acceptance sets of an array of values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.numerics import Array
from gpudiag.numerics.formats import Format

PASS, QUIRK, FAULT = 0, 1, 2


@dataclass(frozen=True)
class Bounds:
    """For each value, the ideal result and an interval around it.

    The specification **allows** the interval less its `gap`, or anything at all where `free` is set: after a NaN, an
    undefined input, or an infinity that the dialect does not promise. ML code **relies on** the interval even there, on
    NaN where the ideal is NaN, and on the narrower `needed` if there is one. An ideal NaN usually has an empty interval
    (NaN ends); with real ends it means "NaN or this", as min() may give.
    """

    ideal: Array
    lo: Array
    hi: Array
    free: Array
    needed: tuple[Array, Array] | None = None  # kept by selection and storing, dropped by arithmetic
    rounded_to: Format | None = None  # saves rounding an operand again
    gap: tuple[Array, Array] | None = None  # open, between two separate right answers; dropped by arithmetic

    @property
    def shape(self) -> tuple[int, ...]:
        return self.ideal.shape

    @property
    def is_point(self) -> bool:
        return self.lo is self.hi

    def map(self, rearrange: Callable[[Array], Array]) -> "Bounds":
        """Applies a change of shape or order."""
        lo = rearrange(self.lo)
        hi = lo if self.is_point else rearrange(self.hi)
        needed = self.needed and (rearrange(self.needed[0]), rearrange(self.needed[1]))
        gap = self.gap and (rearrange(self.gap[0]), rearrange(self.gap[1]))
        return Bounds(rearrange(self.ideal), lo, hi, rearrange(self.free), needed, self.rounded_to, gap)

    def __getitem__(self, index: Any) -> "Bounds":
        return self.map(lambda values: np.asarray(values[index]))

    def reshape(self, *shape: int) -> "Bounds":
        return self.map(lambda values: values.reshape(shape))

    def broadcast_to(self, shape: tuple[int, ...]) -> "Bounds":
        return self if shape == self.shape else self.map(lambda values: np.broadcast_to(values, shape))

    def freed(self, where: ArrayLike = True) -> "Bounds":
        """The specification promises nothing here, so a miss is a quirk."""
        return replace(self, free=self.free | np.asarray(where, bool))

    def needing(self, value: ArrayLike, within: ArrayLike = 0.0, where: ArrayLike = True) -> "Bounds":
        """ML code relies on more than the interval promises."""
        middle, where = np.broadcast_to(np.asarray(value, np.float64), self.shape), np.asarray(where, bool)
        slack = np.where(np.isfinite(middle), within, 0.0)
        lo, hi = self.needed or (-np.inf, np.inf)
        return replace(self, needed=(np.where(where, middle - slack, lo), np.where(where, middle + slack, hi)))

    def without(self, above: ArrayLike, below: ArrayLike, where: ArrayLike = True) -> "Bounds":
        """No permitted evaluation gives a value strictly between these two."""
        if not np.any(where):
            return self
        where = np.broadcast_to(np.asarray(where, bool), self.shape)
        return replace(self, gap=(np.where(where, above, 0.0), np.where(where, below, 0.0)))

    def grade(self, actual: Array) -> Array:
        """PASS, QUIRK or FAULT for each value."""
        inside = (actual >= self.lo) & (actual <= self.hi)
        if self.gap:
            inside &= (actual <= self.gap[0]) | (actual >= self.gap[1])
        relied_on = inside & (actual >= self.needed[0]) & (actual <= self.needed[1]) if self.needed else inside
        if relied_on.all():
            return np.zeros(actual.shape, np.uint8)
        missed = ~(relied_on | (np.isnan(actual) & np.isnan(self.ideal)))
        return np.asarray(missed.view(np.uint8) + (missed & ~(inside | self.free)).view(np.uint8))


Operand = Bounds | ArrayLike


def exactly(values: Operand) -> Bounds:
    """Only these values will do; for NaN and infinity, which no API has to carry, a miss is a quirk."""
    if isinstance(values, Bounds):
        return values
    with np.errstate(invalid="ignore"):  # widening a signalling NaN
        point = np.asarray(values, np.float64)
    return Bounds(point, point, point, ~np.isfinite(point))


def anything(shape: tuple[int, ...] = ()) -> Bounds:
    """For values that nothing depends on."""
    return Bounds(np.full(shape, np.nan), np.full(shape, -np.inf), np.full(shape, np.inf), np.ones(shape, bool))


def either(first: Operand, *others: Operand) -> Bounds:
    """The hull of several permitted ways to compute the first."""
    result = exactly(first)
    for other in map(exactly, others):
        lo, hi = np.fmin(result.lo, other.lo), np.fmax(result.hi, other.hi)
        result = Bounds(np.broadcast_to(result.ideal, lo.shape), lo, hi, result.free | other.free, result.needed)
    return result


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Bounds:
    """A selection. A condition that rounding could turn either way gives the hull of both sides."""
    test, a, b = exactly(condition), exactly(if_true), exactly(if_false)

    def pick(chosen: Array, other: Array, both: np.ufunc) -> Array:
        sure = np.where(test.lo > 0, chosen, other)
        return sure if test.is_point else np.where(test.lo == test.hi, sure, both(chosen, other))

    lo, hi = pick(a.lo, b.lo, np.fmin), pick(a.hi, b.hi, np.fmax)
    needed = None
    if a.needed or b.needed:
        unlimited = (np.array(-np.inf), np.array(np.inf))
        (a_lo, a_hi), (b_lo, b_hi) = a.needed or unlimited, b.needed or unlimited
        ends = pick(a_lo, b_lo, np.fmin), pick(a_hi, b_hi, np.fmax)
        needed = np.broadcast_to(ends[0], lo.shape), np.broadcast_to(ends[1], lo.shape)
    free = pick(a.free, b.free, np.logical_or) | test.free
    selected = Bounds(np.where(test.ideal > 0, a.ideal, b.ideal), lo, hi, free, needed)
    if not (a.gap or b.gap):
        return selected
    closed = (np.array(0.0), np.array(0.0))
    (a_above, a_below), (b_above, b_below) = a.gap or closed, b.gap or closed
    above, below = np.where(test.lo > 0, a_above, b_above), np.where(test.lo > 0, a_below, b_below)
    return selected.without(above, below, test.lo == test.hi)


def stack(parts: "list[Operand] | list[Bounds]", axis: int = -1) -> Bounds:
    """Such as four lanes into one vector."""
    lanes = [exactly(part) for part in parts]
    shape = np.broadcast_shapes(*(lane.shape for lane in lanes))

    def joined(arrays: list[Any]) -> Array:
        return np.stack([np.broadcast_to(array, shape) for array in arrays], axis)

    ends = [lane.needed or (-np.inf, np.inf) for lane in lanes]
    needed = (joined([lo for lo, _ in ends]), joined([hi for _, hi in ends]))
    fields = (joined([getattr(lane, field) for lane in lanes]) for field in ("ideal", "lo", "hi", "free"))
    ideal, lo, hi, free = fields
    return Bounds(ideal, lo, hi, free, needed if any(lane.needed for lane in lanes) else None)
