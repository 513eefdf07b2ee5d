"""Each value becomes one byte: a step on the ramp, or a code with a colour of its own."""

from dataclasses import dataclass

import numpy as np

from gpudiag.numerics import Array
from gpudiag.report.render import heatmap

RAMP_STEPS = 240
# Where cells share a pixel, the highest code from SUBNORMAL on is the one that shows.
PADDING, PASSED, SAME, SUBNORMAL, MINUS_INF, PLUS_INF, NAN, QUIRK, FAILED, UNWRITTEN = range(240, 250)

# The ramp is all blue. The rest differ from it and from each other in lightness or along blue-yellow, which the
# common kinds of colour blindness keep.
_RAMP = ("#12306b", "#2f6fc0", "#7db4ec", "#d9ecff")
COLOURS = {
    PADDING: "#8b8b8b",
    PASSED: heatmap.COLOURS["pass"],
    SAME: "#c9c9c4",
    SUBNORMAL: "#f3f07a",
    MINUS_INF: "#553608",
    PLUS_INF: "#ffb000",
    NAN: "#f5566e",
    QUIRK: heatmap.COLOURS["quirk"],
    FAILED: heatmap.COLOURS["fault"],
    UNWRITTEN: "#000000",
}
NAMES = {
    NAN: "NaN",
    PLUS_INF: "+Inf",
    MINUS_INF: "-Inf",
    SUBNORMAL: "subnormal",
    UNWRITTEN: "never written",
    PADDING: "padding",
    SAME: "same bits",
}


def _table() -> Array:
    def rgb(colour: str) -> list[int]:
        return list(bytes.fromhex(colour[1:]))

    table = np.zeros((256, 3), np.uint8)
    for channel, stops in enumerate(zip(*map(rgb, _RAMP), strict=True)):
        table[:RAMP_STEPS, channel] = np.interp(np.linspace(0, len(stops) - 1, RAMP_STEPS), range(len(stops)), stops)
    for code, colour in COLOURS.items():
        table[code] = rgb(colour)
    return table


RGB = _table()
ARGB = (RGB @ np.array([1 << 16, 1 << 8, 1]) | 0xFF << 24).astype(np.uint32)
ARGB[PADDING] &= 0x40FFFFFF  # faint, so that it recedes on a light and on a dark background
NEEDS_DARK_TEXT = RGB @ np.array([0.299, 0.587, 0.114]) > 140


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    knee: float = 0.0  # if set, the ramp is logarithmic in magnitudes above it

    @classmethod
    def fitting(cls, values: Array) -> "Scale":
        """From a sample, with an odd stride so that it meets every lane."""
        with np.errstate(all="ignore"):
            sample = values[:: values.size // 20_000 | 1].astype(np.float64)
        sample = sample[np.isfinite(sample)]
        sizes = np.abs(sample[sample != 0])
        if not sizes.size:
            return cls(0, 1)
        usual = float(np.median(sizes))
        return cls(float(sample.min()), float(sample.max()), usual if sizes.max() > 1000 * usual else 0.0)

    def steps(self, values: Array) -> Array:
        ends = np.array([self.low, self.high])
        with np.errstate(all="ignore"):
            values = values.astype(np.float64)
            if self.knee:
                values, ends = np.arcsinh(values / self.knee), np.arcsinh(ends / self.knee)
            values -= ends[0]
            values *= (RAMP_STEPS - 1) / (ends[1] - ends[0] or 1)
            return np.asarray(values.clip(0, RAMP_STEPS - 1, out=values).astype(np.uint8))


def mark_specials(codes: Array, values: Array, smallest_normal: float = 0.0) -> None:
    if values.dtype.kind != "f":
        return
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values)
        codes[(sizes < smallest_normal) & (sizes > 0)] = SUBNORMAL
        if not np.isfinite(sizes.max()):
            codes[values == np.inf], codes[values == -np.inf], codes[np.isnan(values)] = PLUS_INF, MINUS_INF, NAN


def halved(codes: Array) -> Array:
    """Half the size each way. A lone NaN or failure survives, so that zooming out never hides one."""
    even = np.pad(codes, [(0, size % 2) for size in codes.shape], "edge") if any(s % 2 for s in codes.shape) else codes
    rows = np.maximum(even[::2], even[1::2])
    highest = np.maximum(rows[:, ::2], rows[:, 1::2])
    return np.where(highest >= SUBNORMAL, highest, even[::2, ::2])
