"""The plan of a probe: operands arrive as raw bits at run time, and raw bits come back."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.checks.check import workload
from gpudiag.checks.plan import Plan, Reference, Setup, Step, Tensor
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Element
from gpudiag.numerics import Array

STAGE = workload("fragment", "compute")

_GROUP_SIZE = 64
_FROM_BITS = {"f32": "uintBitsToFloat", "i32": "ivec4", "u32": "uvec4"}


def probe(
    setup: Setup,
    shader: str,
    inputs: Mapping[str, Array],
    expect: Reference,
    *,
    output: Element = "f32",
    lanes: int = 4,
    uniforms: Mapping[str, ArrayLike] | None = None,
    constants: Mapping[str, object] | None = None,
) -> Plan:
    """Runs a shader that defines `probe(a, ...)` and then includes "probe_main", once for each texel.

    Inputs are named a, b and c, and share a shape such as (n, 4). A float array arrives as vec4, an unsigned one as
    uvec4 and a signed one as ivec4; with `lanes=1`, as scalars. The stage is the case's `stage`, or fragment.
    """
    operands = {name: np.asarray(setup.inputs.get(name, values)) for name, values in inputs.items()}
    shape = next(iter(operands.values())).shape
    if any(values.shape != shape for values in operands.values()):
        raise BadInput(f"The inputs of {setup.name} must all have the same shape.")
    elements = {name: _element(values) for name, values in inputs.items()}
    result = Dense(shape, output, lanes)
    texels = result.grid.size // lanes
    swizzle = ".x" if lanes == 1 else ""
    arguments = (f"{_FROM_BITS[element]}(LOAD({name}_bits)){swizzle}" for name, element in elements.items())
    harness = {
        "operands": len(operands),
        "arguments": ", ".join(arguments),
        "to_bits": "floatBitsToUint" if output == "f32" else "",
        "bits": "uint" if lanes == 1 else "uvec4",
    }
    step = Step(
        shader,
        "result",
        expect,
        uniforms={"texel_count": texels, **(uniforms or {})},
        constants={**harness, **(constants or {})},
        bind={f"{name}_bits": name for name in operands} | {"result_bits": "result"},
        groups=(-(-texels // _GROUP_SIZE), 1, 1),
        stage="compute" if setup.axes.get("stage") == "compute" else "fragment",
    )
    tensors = [Tensor(name, Dense(shape, elements[name], lanes), values) for name, values in operands.items()]
    return Plan([*tensors, Tensor("result", result)], [step], texelwise=True)


def _element(values: Array) -> Element:
    return "f32" if values.dtype.kind == "f" else "i32" if values.dtype.kind == "i" else "u32"
