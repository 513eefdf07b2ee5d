"""Tensors, uniforms and workgroup counts for a bare shader, guessed from what it declares."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from gpudiag.errors import BadInput
from gpudiag.experiments.manifest import TO_GIVE
from gpudiag.layouts import Element
from gpudiag.model.job import TEXELS, Stage
from gpudiag.shader.assemble import Shader
from gpudiag.shader.interface import MOST_NUMBERS, Interface, Member, Port, Type, Variable, block_variables

_INVOCATIONS = 256  # at least, in a row or in a square
_SIDE = 16
_INDICES = (0, _SIDE)  # an integer may well be used as one, and no tensor is shorter
_COUNT = re.compile(r"n|ne|n_?elem\w*|num\w*|\w*(count|size|len|length|total|elements)", re.IGNORECASE)
_SIDES = re.compile(r"[whmnk]|\w*(width|height|rows|cols|columns|size|shape|resolution)", re.IGNORECASE)
_SPECIAL = {"NAN": math.nan, "INFINITY": math.inf}  # TensorFlow.js passes them in
_COMPARISONS = ("<", ">", "<=", ">=")


@dataclass(frozen=True)
class _Extent:
    """Of the invocations, and so of every tensor whose declaration has none."""

    width: int
    height: int

    @property
    def count(self) -> int:
        return self.width * self.height


def guess(shader: Shader, stage: Stage, halves_in_words: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The `tensors` of a manifest, and the keys of its one pass. What cannot be guessed is TO_GIVE."""
    # A workgroup's size may be an unnamed twin of a constant, with a default of its own.
    named_last = sorted(shader.interface.constants, key=lambda each: each.name != f"constant{each.offset}")
    constants = {each.offset: each for each in named_last}
    defaults = {each.offset: each.default[0] for each in constants.values() if each.default}
    interface = shader.specialized(defaults)
    used = (port for port in interface.ports if port.used and port.kind != "block")
    ports = sorted(used, key=lambda port: (port.set, port.slot))
    extent = _extent(interface, stage, ports)
    names = {port.name: re.sub(r"\W+", "_", port.name, flags=re.ASCII).strip("_")[:64] or "unnamed" for port in ports}
    tensors = {names[port.name]: _port_tensor(port, extent, halves_in_words) for port in ports}
    if stage == "fragment":
        results = {f"output{at}": _texture(each.type, extent) for at, each in enumerate(interface.outputs)}
        tensors |= results
        outputs = list(results)
    else:
        outputs = [names[port.name] for port in ports if port.name in shader.written or port.write_only]
    if not outputs:
        outputs, tensors = ["output"], tensors | {"output": _texture(Type("f32", 4), extent)}
    sides = (extent.width, extent.height, 1)
    step = {
        "output": outputs if len(outputs) > 1 else outputs[0],
        "groups": [-(-side // max(size, 1)) for side, size in zip(sides, interface.workgroup, strict=True)]
        if stage == "compute"
        else [],
        "bind": {port: tensor for port, tensor in names.items() if port != tensor},
        "uniforms": dict(_uniforms(shader, interface, extent)),
        "specialization": {constants[at].name: value for at, value in sorted(defaults.items())},
    }
    return tensors, {key: value for key, value in step.items() if value}


def _extent(interface: Interface, stage: Stage, ports: list[Port]) -> _Extent:
    across, down, _ = (max(size, 1) for size in interface.workgroup)
    if stage == "fragment" or down > 1 or any(port.kind != "storage" for port in ports):
        side = math.lcm(_SIDE, across, down)
        return _Extent(side, side)
    return _Extent(-(-_INVOCATIONS // across) * across, 1)


def _port_tensor(port: Port, extent: _Extent, halves_in_words: bool) -> dict[str, Any]:
    table = _buffer(port.type, extent, halves_in_words) if port.kind == "storage" else _texture(port.type, extent, port)
    if not port.write_only:
        table["values"] = {"uniform": [-1.0, 1.0] if table["element"][0] == "f" else list(_INDICES)}
    return table


def _texture(texel: Type, extent: _Extent, port: Port | None = None) -> dict[str, Any]:
    lanes, element = 4 if texel.rows > 2 else texel.rows, f"{texel.scalar[0]}32"
    if port and port.format:
        lanes, channel = TEXELS[port.format]
        element = f"{channel[0]}{8 * int(channel[1])}"
    depth = [_SIDE] if port and port.dimensions != "2D" else []
    return {
        "shape": [*depth, extent.height, extent.width, lanes],
        "element": element,
        "lanes": lanes,
        "width": extent.width,
    }


def _buffer(block: Type, extent: _Extent, halves_in_words: bool) -> dict[str, Any]:
    """An array with no length gets an element for each invocation."""
    last = block.members[-1] if block.members else Member("", Type(element=Type("f32")))
    stride = last.type.stride or (last.type.element.size if last.type.element else 0) or 4
    is_open = last.type.element and not last.type.count
    size = last.offset + extent.count * stride if is_open else max(block.size, 4)
    scalars = set(_scalars(block)) or {"f32"}
    element = scalars.pop() if len(scalars) == 1 and scalars <= set(get_args(Element)) else "u8" if size % 4 else "u32"
    element = "f16" if halves_in_words and element == "u32" else element
    values = size * 8 // int(element[1:])
    per_element = values // extent.count if is_open and not last.offset else 1
    lanes = per_element if per_element in (2, 4) else 1
    # No padding, so that the array's length() is what the shape says.
    width = next(each for each in range(math.isqrt(values // lanes), 0, -1) if values // lanes % each == 0)
    shape = [extent.count, per_element] if per_element > 1 else [values]
    return {"shape": shape, "element": element, "lanes": lanes, "width": width}


def _scalars(kind: Type) -> Iterator[str]:
    for part in (*([kind.element] if kind.element else ()), *(member.type for member in kind.members)):
        yield from _scalars(part)
    if kind.scalar:
        yield kind.scalar


def _uniforms(shader: Shader, interface: Interface, extent: _Extent) -> Iterator[tuple[str, object]]:
    blocks = (block_variables(port.type, port.prefix) for port in interface.ports if port.kind == "block" and port.used)
    variables = (*interface.uniforms, *interface.pushed, *(each for block in blocks for each in block))
    wanted = [each for each in variables if each.used and each.default is None]
    sizes = [each for each in wanted if each.type.scalar[0] in "iu" and not _is_offset(each)]
    if sum(each.numbers for each in wanted) > MOST_NUMBERS:
        raise BadInput("Its uniforms are too many to guess. Write an experiment that gives their block a tensor.")
    for variable in wanted:
        numbers = _numbers(variable, extent, is_only_size=sizes == [variable] and _bounds_an_index(shader, variable))
        yield variable.name, numbers if len(numbers) > 1 else numbers[0]


def _own_name(variable: Variable) -> str:
    return variable.name.rpartition(".")[2]


def _is_offset(variable: Variable) -> bool:
    return "offset" in _own_name(variable).lower()


def _bounds_an_index(shader: Shader, variable: Variable) -> bool:
    compared = (node for node in shader.tree.walk() if node.kind == "binary" and node.text in _COMPARISONS)
    name = _own_name(variable)
    return bool(_COUNT.fullmatch(name)) or any(part.text == name for node in compared for part in node.walk())


def _numbers(variable: Variable, extent: _Extent, is_only_size: bool) -> list[Any]:
    """Any float gives a sound run, but a wrong size leads outside the tensors."""
    kind, name, count = variable.type.scalar[0], _own_name(variable), variable.numbers
    if extent.height > 1 and count <= 2 and _SIDES.fullmatch(name) and (kind in "iu" or len(name) > 1):
        return [extent.width] * count
    if kind == "f":
        return [_SPECIAL[name]] * count if name in _SPECIAL else (0.5 + np.arange(count) % 8 / 4).tolist()
    if kind == "b" or _is_offset(variable):
        return [0] * count
    return [extent.count] if is_only_size and count == 1 else [TO_GIVE] * count
