"""What a check builds for one case: tensors, the passes over them, and what each pass should give."""

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.layouts import AnyLayout
from gpudiag.model.job import Module, Stage
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP32, MEDIUMP, Format
from gpudiag.numerics.functions import Math
from gpudiag.numerics.precision import Precision
from gpudiag.oracle.reference import Reference
from gpudiag.shader.assemble import Options

__all__ = ["Plan", "Reference", "Setup", "Step", "Tensor", "math_for"]


@dataclass(frozen=True)
class Tensor:
    name: str
    layout: AnyLayout
    values: Array | None = None  # None for one that only passes write: it starts poisoned
    zero_padding: bool = False
    format: str = ""  # as a texture; by default the one that its layout and the shaders imply


@dataclass(frozen=True)
class Step:
    """One pass. Samplers, images and blocks in the shader are bound to the tensors of the same name."""

    shader: str  # under shaders/; a .comp file is a compute shader
    output: str
    expect: Reference | None  # None: shown, but not judged
    title: str = ""
    uniforms: Mapping[str, ArrayLike] = field(default_factory=dict)
    constants: Mapping[str, object] = field(default_factory=dict)  # for $name and #when, beside the case's axes
    bind: Mapping[str, str] = field(default_factory=dict)  # name in the shader and in `expect`: tensor
    groups: tuple[int, int, int] = (1, 1, 1)
    stage: Stage | None = None  # for a file that serves both
    specialization: Sequence[float] | Mapping[str, float] = ()  # in the order of constant_id, or by name or id
    float_controls: tuple[str, ...] = ()
    further_outputs: tuple[str, ...] = ()  # of a fragment shader, by location
    options: Options = field(default_factory=Options)
    strict: bool = False  # whether giving a uniform that the shader never declares is a mistake
    module: Module | None = None  # for a shader that is not GLSL, whose name `shader` then only shows

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.output, *self.further_outputs

    @property
    def runs_as(self) -> Stage:
        return self.stage or ("compute" if self.shader.lower().endswith(".comp") else "fragment")


@dataclass(frozen=True)
class Plan:
    tensors: Sequence[Tensor]
    steps: Sequence[Step]
    expect: Reference | None = None  # the last output from the original inputs; by default the steps' own, chained
    runs: int = 1  # each with fresh inputs, for faults that come and go
    # Facts for the measured profile, from every tensor's final values by name.
    measure: Callable[[Mapping[str, Array]], Mapping[str, str]] | None = None
    texelwise: bool = False  # each output texel follows from the same texel of each input alone
    same_bounds_as: Hashable = None  # one-pass plans with the same key and inputs have their bounds worked out once
    expected: Mapping[tuple[int, str], Bounds] | None = None  # by step and tensor, in place of references


@dataclass(frozen=True)
class Setup:
    """What a check's `build` is given. `setup["axis"]` is the case's choice."""

    name: str
    axes: Mapping[str, str]
    info: TargetInfo
    seed: int
    inputs: Mapping[str, Array]  # replace the plan's own, by tensor name
    sharing: tuple[str, ...] = ()  # the checks that share this one's program, itself included

    def __getitem__(self, axis: str) -> str:
        return self.axes[axis]

    def sizes(self, axis: str = "shape") -> tuple[int, ...]:
        return tuple(map(int, self[axis].split("x")))

    @cached_property
    def rng(self) -> np.random.Generator:
        """The same for all cases of a check, so that changing a variant does not change the inputs."""
        return np.random.default_rng([self.seed, zlib.crc32(self.name.encode())])

    @property
    def mediump(self) -> Format:
        return MEDIUMP if self.info.dialect.has("mediump") else FP32


def math_for(info: TargetInfo) -> Math:
    language, version = info.dialect.language, info.dialect.version
    if language == "vulkan":
        return Math(Precision(vulkan=True))
    if language == "es":
        return Math(Precision(highp_infinities=True, division_by_zero=version >= 310, division_saturates=version < 320))
    if version < 410:
        return Math(Precision(slack=1e-5))
    return Math(
        Precision(highp_infinities=True, division_by_zero=True, division_saturates=version < 460, cast_infinities=True)
    )
