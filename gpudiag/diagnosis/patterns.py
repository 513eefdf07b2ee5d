"""Regularities among a case's wrong values. One is named only if chance would hardly give it.

To add one, write a function from `_Damage` to a Pattern or None, and list it in `_DETECTORS`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpudiag.model.evidence import Frame
from gpudiag.numerics import Array
from gpudiag.oracle.values import elementwise_operands, number_text
from gpudiag.wording import listed

_CHANCE = 1e-3
_LANES = "RGBA"


class Pattern(NamedTuple):
    tag: str  # as resources/symptoms.toml names it
    sentence: str
    short: str = ""  # for a title


@dataclass(frozen=True)
class _Damage:
    frame: Frame
    wrong: Array
    ideal: Array
    operands: dict[str, Frame]

    @property
    def actual(self) -> Array:
        return self.frame.actual[self.wrong]

    def confined_to(self, region: Array) -> bool:
        """Whether all wrong values lie in the region, beyond what chance would give."""
        region = np.broadcast_to(region, self.wrong.shape)
        count, inside = np.count_nonzero(self.wrong), np.count_nonzero(region)
        if (self.wrong & ~region).any():
            return False
        drawn = np.arange(min(int(count), 64))
        return bool(np.prod((inside - drawn) / (region.size - drawn)) < _CHANCE)


def find_patterns(frames: Sequence[Frame]) -> list[Pattern]:
    """In the first frame with the worst grade."""
    frame = max(frames, key=lambda each: each.grade, default=None)
    if not frame or not frame.bounds or not frame.grade:
        return []
    damage = _Damage(frame, frame.grades == frame.grade, frame.bounds.ideal, elementwise_operands(frames, frame))
    with np.errstate(all="ignore"):
        kind = (
            _unwritten(damage) or _not_finite(damage) or _half_precision(damage) or _constant(damage) or _size(damage)
        )
        return [pattern for pattern in (kind, *(detect(damage) for detect in _DETECTORS)) if pattern]


def _unwritten(damage: _Damage) -> Pattern | None:
    layout = damage.frame.layout
    if (damage.frame.values()[damage.wrong].view(layout.bits_dtype) == layout.poison).all():
        return Pattern("unwritten", "The wrong values were never written: they still hold the test's filler.")
    return None


def _not_finite(damage: _Damage) -> Pattern | None:
    ideal = damage.ideal[damage.wrong]
    if np.isnan(ideal).all():
        return Pattern("lost NaN", "Each wrong value is a number where NaN belongs.")
    if np.isnan(damage.actual).all():
        return Pattern("NaN", "Each wrong value is NaN.")
    return Pattern("overflow", "Each wrong value is infinite.") if np.isinf(damage.actual).all() else None


def _half_precision(damage: _Damage) -> Pattern | None:
    actual, ideal = damage.actual, damage.ideal[damage.wrong]
    if damage.frame.layout.element != "f32" or len(actual) < 4:
        return None
    fits = (actual.astype(np.float16) == actual) | np.isnan(actual)
    errors = np.abs(actual / ideal - 1)
    if fits.all() and np.count_nonzero(errors < 2**-7) > len(actual) / 2:
        return Pattern("half precision", "The wrong values have only half precision: each fits in 16 bits.")
    return None


def _constant(damage: _Damage) -> Pattern | None:
    actual = damage.actual
    if len(np.unique(damage.ideal[damage.wrong])) > 1 and (actual == actual[0]).all():
        return Pattern("constant", f"Each wrong value is {number_text(actual[0], damage.frame.layout)}.")
    return None


def _size(damage: _Damage) -> Pattern | None:
    ratios = damage.actual / damage.ideal[damage.wrong] - 1
    if damage.frame.layout.dtype.kind != "f" or not (np.abs(ratios) < 0.05).all():
        return None
    way = "too large" if (ratios > 0).all() else "too small" if (ratios < 0).all() else "off"
    ulps = damage.frame.ulp_errors()[damage.wrong].max()
    share = np.abs(ratios).max()
    return Pattern(
        "inaccurate", f"The wrong values are close, but {way} by up to {share:.2g} of their size ({ulps:,.0f} ULP)."
    )


def _lanes(damage: _Damage) -> Pattern | None:
    layout = damage.frame.layout
    if layout.grid.lanes not in (2, 4):
        return None
    lane = layout.positions() % layout.grid.lanes
    hit = np.unique(lane[damage.wrong])
    if not damage.confined_to(np.isin(lane, hit)):
        return None
    names = f"lane{'s' * (len(hit) > 1)} {listed([_LANES[each] for each in hit])}"
    numbers = listed([str(each) for each in hit])
    return Pattern("lanes", f"Wrong values appear only in {names} ({numbers}, counting from 0).", f"in {names}")


def _edge(damage: _Damage) -> Pattern | None:
    layout = damage.frame.layout
    for axis, index in enumerate(np.indices(layout.shape, sparse=True)):
        for name, end in (("last", layout.shape[axis] - 1), ("first", 0)):
            # The second axis of a probe's values is the lane.
            if layout.shape[axis:] != (layout.grid.lanes,) and damage.confined_to(index == end):
                return Pattern("edge", f"Only the {name} index of dimension {axis} is wrong.", "at an edge")
    padded = (layout.owners() < 0).any(axis=-1).ravel()
    if damage.confined_to(padded[layout.positions() // layout.grid.lanes]):
        return Pattern("edge", "Only texels that also hold padding are wrong.", "beside padding")
    return None


def _input_range(damage: _Damage) -> Pattern | None:
    if not damage.operands:
        return None
    special = np.logical_or.reduce([~np.isfinite(each.actual) for each in damage.operands.values()])
    if damage.confined_to(special):
        return Pattern("special inputs", "It goes wrong only where an input is NaN or infinite.")
    found = []
    for name, operand in damage.operands.items():
        for label, values in ((name, operand.actual), (f"|{name}|", np.abs(operand.actual))):
            hit = values[damage.wrong & ~np.isnan(values)]
            if hit.size < 2:
                continue
            low, high = hit.min(), hit.max()
            region = (values >= low) & (values <= high) | np.isnan(values)
            # The two ends were fitted to the wrong values, so a narrow range is needed for it to mean anything.
            share = np.count_nonzero(region) / region.size
            if share < 0.8 and math.pow(share, hit.size - 2) < _CHANCE / hit.size:
                ends = (number_text(end, operand.layout) for end in (low, high))
                found.append((share, f"It goes wrong only for {label} from {' to '.join(ends)}, of the inputs tried."))
    return Pattern("input range", min(found)[1], "for some inputs") if found else None


_DETECTORS = (_lanes, _edge, _input_range)
