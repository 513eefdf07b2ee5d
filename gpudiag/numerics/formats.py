"""Binary float formats, worked on as float64."""

from typing import NamedTuple

import numpy as np

from gpudiag.numerics import Array

_EXPONENT_FIELD = 0x7FF << 52


class Format(NamedTuple):
    name: str
    fraction_bits: int
    min_exponent: int
    max_exponent: int

    @property
    def epsilon(self) -> float:
        return 2.0**-self.fraction_bits

    @property
    def tiny(self) -> float:
        """The smallest normal value."""
        return 2.0**self.min_exponent

    @property
    def largest(self) -> float:
        return (2 - self.epsilon) * 2.0**self.max_exponent

    def ulp(self, values: Array) -> Array:
        """The gap above each magnitude: at a power of two the larger gap, which errs towards the driver."""
        binade = (np.asarray(values, np.float64).view(np.int64) & _EXPONENT_FIELD).view(np.float64)
        return np.asarray(np.clip(binade, self.tiny, 2.0**self.max_exponent) * self.epsilon)

    def round_down(self, values: Array) -> Array:
        """To this many fraction bits, with no regard for the exponent's range."""
        bits = np.asarray(values).view(np.int64)
        dropped = (1 << (52 - self.fraction_bits)) - 1
        return np.asarray((bits + (dropped & (bits >> 63))) & ~dropped).view(np.float64)

    def round_up(self, values: Array) -> Array:
        bits = np.asarray(values).view(np.int64)
        dropped = (1 << (52 - self.fraction_bits)) - 1
        return np.asarray((bits + (dropped & ~(bits >> 63))) & ~dropped).view(np.float64)


FP32 = Format("fp32", 23, -126, 127)
FP16 = Format("fp16", 10, -14, 15)
# The least that GLSL ES promises, as Khronos' suite reads it. A driver may use anything from here up to fp32.
MEDIUMP = Format("mediump", 9, -13, 13)
