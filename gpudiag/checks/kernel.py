"""What the kernels' declarations share."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.checks.check import Choices, Topic, setting
from gpudiag.checks.plan import Reference, Setup, Step, Tensor
from gpudiag.checks.topics import LOST_NAN
from gpudiag.errors import BadInput
from gpudiag.layouts import Element, Layout
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16

# Beyond these, a dispatch could near Windows' two seconds, or the 65,535 loop turns at which llvmpipe stops.
_MOST_VALUES = 1 << 21
_LONGEST_SIDE = 8192

TFJS_SHAPES = setting(
    "uniforms",
    "literals",
    quiet=True,
    switches={"uniforms": "WEBGL_USE_SHAPES_UNIFORMS=true", "literals": "WEBGL_USE_SHAPES_UNIFORMS=false"},
)
TFJS_STORAGE = setting(
    "fp32",
    "fp16",
    quiet=True,
    switches={"fp32": "WEBGL_FORCE_F16_TEXTURES=false", "fp16": "WEBGL_FORCE_F16_TEXTURES=true"},
)


def shape_of(setup: Setup, meaning: str, *ranks: int) -> tuple[int, ...]:
    """The case's shape, if it has one of these ranks and a size that a kernel can take."""
    shape = setup.sizes()
    if len(shape) not in ranks:
        raise BadInput(f"{setup.name} takes a shape of {meaning}, not {setup['shape']}.")
    if max(shape) > _LONGEST_SIDE:
        raise BadInput(f"{setup.name} takes sizes up to {_LONGEST_SIDE:,}, not {max(shape):,}.")
    limit_work(setup, math.prod(shape))
    return shape


def limit_work(setup: Setup, values: int) -> None:
    if values > _MOST_VALUES:
        raise BadInput(f"{setup.name} works on at most {_MOST_VALUES:,} values; {setup['shape']} needs {values:,}.")


def unless_special(topic: Topic, special: Topic = LOST_NAN) -> Callable[[Choices], Topic]:
    """What goes wrong only on NaN and infinity is about those, and not about the kernel."""
    return lambda choices: special if choices["region"] == "special" else topic


def element_of(setup: Setup) -> Element:
    return "f32" if setup["storage"] == "fp32" else "f16"


def loaded(values: Bounds, element: Element) -> Bounds:
    """As a shader sees stored values: a subnormal half may arrive as zero."""
    return rounded(values, FP16) if element == "f16" else values


def groups_for(extent: Sequence[int], group_size: Sequence[int]) -> tuple[int, int, int]:
    x, y, z = (-(-size // step) for size, step in zip(extent, group_size, strict=True))
    return x, y, z


def tfjs_step(
    setup: Setup,
    shader: str,
    ports: Mapping[str, Tensor],
    expect: Reference | None,
    *,
    title: str = "",
    sizes: Mapping[str, Sequence[int]] | None = None,
    constants: Mapping[str, object] | None = None,
) -> Step:
    """A fragment pass that includes "tfjs" and writes the port `result`.

    Each port comes with an ivec4 `<port>_shape`. Those and any further `sizes` are uniforms or literals, as the case's
    `shapes` says.
    """
    vectors = {f"{port}_shape": _geometry(tensor.layout) for port, tensor in ports.items()} | dict(sizes or {})
    if setup.axes.get("shapes") == "literals":
        declared = [f"const ivec4 {name} = ivec4{tuple(vector)};" for name, vector in vectors.items()]
    else:
        declared = [f"uniform ivec4 {name};" for name in vectors]
    return Step(
        shader,
        ports["result"].name,
        expect,
        title,
        uniforms={**vectors, "NAN": np.nan},
        constants={"shape_declarations": "\n".join(declared), **(constants or {})},
        bind={port: tensor.name for port, tensor in ports.items()},
    )


def rows_step(
    setup: Setup, shader: str, x: Tensor, result: Tensor, expect: Reference, /, **uniforms: ArrayLike
) -> Step:
    """A pass that includes "rows" and ends with "rows_main". Both tensors have one 32-bit word to a texel."""
    size = result.layout.grid.width, result.layout.grid.height
    return Step(
        shader,
        result.name,
        expect,
        uniforms={"row_words": x.layout.grid.width, "result_size": size, **uniforms},
        groups=groups_for((*size, 1), (8, 8, 1)),
        stage="compute" if setup["stage"] == "compute" else "fragment",
    )


def _geometry(layout: Layout) -> Sequence[int]:
    *_, rows, columns = (1, 1, *layout.shape)
    return rows, columns, layout.grid.width, layout.grid.height
