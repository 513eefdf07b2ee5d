"""Which specification, and which float type, a shader's arithmetic answers to."""

from dataclasses import dataclass

from gpudiag.numerics.formats import FP32, Format


@dataclass(frozen=True)
class Precision:
    format: Format = FP32
    vulkan: bool = False
    # Relative error that any operation may add. Before GLSL 4.10 the only promise is about 1 part in 10^5.
    slack: float = 0.0
    # Whether infinities arise and behave as in IEEE 754. GLSL from 4.10 and GLSL ES say so, of highp alone.
    highp_infinities: bool = False
    # Whether 1 / 0 is one of them. GLSL ES 3.00 says so in 4.5.1, but calls it unspecified in 5.9.
    division_by_zero: bool = False
    # Whether the largest value will do instead. GLSL before 4.60 keeps that sentence of 5.9 beside its own rule.
    division_saturates: bool = False
    # Whether the bits of an infinity, cast to a float, are that infinity. GLSL ES leaves it unspecified.
    cast_infinities: bool = False

    @property
    def narrow(self) -> bool:
        return self.format != FP32

    @property
    def infinities(self) -> bool:
        return self.highp_infinities and not self.narrow
