"""A built-in's declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gpudiag.checks.check import Topic
from gpudiag.checks.plan import Reference
from gpudiag.layouts import Element
from gpudiag.numerics import Array
from gpudiag.numerics.formats import Format

# From a seed and the float format (which for integers says highp or mediump): one array for each operand.
Operands = Callable[[int, Format], list[Array]]


@dataclass(frozen=True)
class Builtin:
    """Its GLSL is the function op_<name> in shaders/snippets/builtin/<group>.glsl."""

    name: str
    group: str
    reference: Reference  # operands have the shape (n, 1) or (n, 4)
    regions: Mapping[str, Operands]
    output: Element = "f32"
    topics: Mapping[str, Topic] = field(default_factory=dict)  # by region, where the usual one does not fit
    scalar: bool = True
    mediump: bool = True
    across_lanes: bool = False  # so that a vector's result is not four scalars'
    declared_mediump: bool = False  # GLSL ES gives its float argument or result that precision
