"""The plan of a probe whose buffers hold their real types, so that narrow loads and stores are part of the test."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from gpudiag.checks.plan import Plan, Reference, Setup, Step, Tensor
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Element
from gpudiag.numerics import Array

_GROUP_SIZE = 64
_VECTORS = {"f32": "vec4", "i32": "ivec4", "u32": "uvec4"}


def typed_probe(
    setup: Setup,
    shader: str,
    inputs: Mapping[str, Array],
    expect: Reference,
    output: Element,
    uniforms: Mapping[str, int] | None = None,
    constants: Mapping[str, object] | None = None,
    **step: Any,
) -> Plan:
    """Runs a shader that defines `probe(a, ...)` on vectors of four, and then includes "typed_main"."""
    operands = {name: np.asarray(setup.inputs.get(name, values)) for name, values in inputs.items()}
    size = operands["a"].size
    if size % 4 or any(values.size != size for values in operands.values()):
        raise BadInput(f"The inputs of {setup.name} must all have the same number of values, four to a texel.")
    shape = (size // 4, 4)
    elements = {name: cast(Element, f"{each.dtype.kind}{8 * each.itemsize}") for name, each in inputs.items()}
    elements["result"] = output
    harness = {
        "operands": len(operands),
        "arguments": ", ".join(f"{name}[at]" for name in operands),
        "storage_features": " ".join(sorted({f"storage{each[1:]}" for each in elements.values()} - {"storage32"})),
        **{f"{name}_type": _VECTORS.get(element, f"{element}vec4") for name, element in elements.items()},
    }
    only = Step(
        f"probes/vulkan/{shader}.comp",
        "result",
        expect,
        uniforms={"texel_count": shape[0], **(uniforms or {})},
        constants={**harness, **(constants or {})},
        groups=(-(-shape[0] // _GROUP_SIZE), 1, 1),
        **step,
    )
    tensors = [Tensor(name, Dense(shape, element), operands.get(name)) for name, element in elements.items()]
    return Plan(tensors, [only], texelwise=True)
