"""Which specification, and which float type, a shader's arithmetic answers to."""

from dataclasses import dataclass

from gpudiag.numerics.formats import FP32, Format


@dataclass(frozen=True)
class Precision:
    format: Format = FP32
    vulkan: bool = False
    # Relative error that any operation may add. Before GLSL 4.10 the only promise is about 1 part in 10^5.
    slack: float = 0.0

    @property
    def narrow(self) -> bool:
        return self.format != FP32
