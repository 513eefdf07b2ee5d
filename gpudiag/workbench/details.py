"""A frame's numbers as text: one texel in full, and the spread of its errors."""

import math

import numpy as np

from gpudiag.layouts import Layout
from gpudiag.numerics import Array
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.oracle.values import bits_text, number_text
from gpudiag.wording import lane_names
from gpudiag.workbench.lanes import Lanes, blocks

ERROR_BINS = ("0", "≤½", "≤1", "≤2", "≤4", "≤16", "≤1k", ">1k", "NaN")
_BIN_TOPS = np.array([0, 0.5, 1, 2, 4, 16, 1000])


def short_text(value: float, characters: int) -> str:
    """As many digits as fit, or nothing."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    whole = [f"{value:.0f}"] if value == round(value) and abs(value) < 2**32 else []
    rounded = (
        f"{value:.{digits}g}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")
        for digits in range(min(7, characters), 0, -1)
    )
    return next((text for text in (*whole, *rounded) if len(text) <= characters), "")


def fields_text(value: Array, layout: Layout) -> str:
    """Sign, exponent and fraction; an integer's bytes."""
    width = 8 * layout.dtype.itemsize
    digits = f"{int(value.view(layout.bits_dtype)):0{width}b}"
    if layout.dtype.kind != "f":
        return " ".join(digits[start : start + 8] for start in range(0, width, 8))
    fraction = (FP32 if width == 32 else FP16).fraction_bits
    return f"{digits[0]} {digits[1:-fraction]} {digits[-fraction:]}"


def texel_rows(lanes: Lanes, position: int, other: tuple[str, Lanes] | None = None) -> list[dict[str, str]]:
    """For each lane of the texel, its text by column. Every row has every column."""
    layout = lanes.layout
    first = position - position % layout.grid.lanes
    sources = (lanes.frames[at] for at in lanes.frame.sources)
    operands = {source.tensor: source for source in sources if _spreads(source.layout.shape, layout.shape)}
    judged = ["Expected", "Verdict", "ULPs", "Accepted"] if lanes.bounds else []
    inputs = [f"Input {name}" for name in operands]
    columns = ["Lane", "Coordinate", *inputs, "Value", *([f"On {other[0]}"] if other else []), *judged, "Hex", "Bits"]
    rows = []
    for at, name in enumerate(lane_names(layout), first):
        value, element = lanes.stored[at], lanes.element(at)
        row = {"Lane": name, "Coordinate": "padding", "Value": _value_text(lanes, at)}
        row |= {"Hex": bits_text(value), "Bits": fields_text(value, layout)}
        if other:
            row[f"On {other[0]}"] = _value_text(other[1], at)
        if element >= 0:
            coordinate = lanes.coordinate(element)
            row["Coordinate"] = str(list(coordinate))
            for column, source in zip(inputs, operands.values(), strict=True):
                stored = np.frombuffer(source.data, source.layout.dtype)
                shape = source.layout.shape
                own = np.mod(coordinate[-len(shape) :], shape).tolist()
                row[column] = number_text(float(stored[source.layout.position(*own)]), source.layout)
            row |= _judgement(lanes, element)
        rows.append({column: row.get(column, "") for column in columns})
    return rows


def _spreads(shape: tuple[int, ...], over: tuple[int, ...]) -> bool:
    """Whether a source has one element for each of the frame's, by numpy's broadcasting with no guess at the axes."""
    fits = all(size in (1, full) for size, full in zip(shape[::-1], over[::-1], strict=False))
    return fits and (
        len(shape) == len(over) or shape == (1,) or (len(shape) < len(over) and len(set(over)) == len(over))
    )


def _value_text(lanes: Lanes, position: int) -> str:
    value, element = lanes.stored[position], lanes.element(position)
    unwritten = element >= 0 and lanes.unwritten(slice(element, element + 1))[0]
    return "never written" if unwritten else number_text(float(value), lanes.layout)


def _judgement(lanes: Lanes, element: int) -> dict[str, str]:
    part, layout = lanes.part(slice(element, element + 1)), lanes.layout
    if not part.bounds:
        return {}
    bounds, actual = part.bounds[0], part.actual[0]

    def span(lo: Array, hi: Array) -> str:
        return " to ".join(dict.fromkeys(number_text(float(end), layout) for end in (lo, hi)))

    needed = (np.fmax(bounds.lo, bounds.needed[0]), np.fmin(bounds.hi, bounds.needed[1])) if bounds.needed else None
    relied_on, allowed = span(*needed or (bounds.lo, bounds.hi)), span(bounds.lo, bounds.hi)
    allowed = "anything" if bounds.free else allowed
    comparable = np.isfinite(actual) and np.isfinite(bounds.ideal)
    return {
        "Expected": number_text(float(bounds.ideal), layout),
        "Verdict": lanes.verdicts[part.grade],
        "ULPs": _ulps_text(part.ulp_errors()[0]) if comparable else "",
        "Accepted": relied_on if relied_on == allowed else f"{relied_on} (allowed: {allowed})",
    }


def _ulps_text(ulps: float) -> str:
    return f"{ulps:,.0f}" if 100 <= ulps < 1e9 else f"{ulps:.3g}"


def error_counts(lanes: Lanes) -> list[int]:
    """For each of ERROR_BINS. The last holds wrong values with no distance: one side is NaN or infinite."""
    counts = np.zeros(len(ERROR_BINS), np.int64)
    for block in blocks(lanes.values.size):
        part = lanes.part(block)
        assert part.bounds
        bins = np.searchsorted(_BIN_TOPS, part.ulp_errors())
        bins[(lanes.grades[block] > 0) & ~(np.isfinite(part.actual) & np.isfinite(part.bounds.ideal))] = len(counts) - 1
        counts += np.bincount(bins, minlength=len(counts))
    return [int(count) for count in counts]
