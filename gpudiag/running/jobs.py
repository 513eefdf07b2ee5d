"""Turns a plan into a job for one target, and the oracle that judges it. Nothing after this needs the plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpudiag.checks.plan import Plan, Step, Tensor, math_for
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.job import TEXELS, Binding, Buffer, Draw, Job, Pass, Stream, Texture
from gpudiag.model.results import Authority
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.oracle.given import GivenBounds
from gpudiag.oracle.oracle import Memo, Oracle
from gpudiag.oracle.reference import PassReference, References
from gpudiag.running import uniforms
from gpudiag.running.limits import require_fitting_shader, require_within_limits
from gpudiag.running.names import require_declared, settable, tensor_for
from gpudiag.shader.assemble import Shader, assemble, from_spirv, require, vertex_shader
from gpudiag.shader.interface import Port, Type, Variable
from gpudiag.shader.library import Library

_CORNERS = "gpudiag_corner"  # a vertex attribute, and its buffer
# Those that quad.vert works out from gl_VertexID, which old GLSL lacks.
_CORNER_DATA = np.array([0, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0], np.float32).tobytes()


@dataclass(frozen=True)
class Prepared:
    job: Job
    shaders: tuple[Shader, ...]
    oracle: Oracle


class _TextureUse(NamedTuple):
    scalar: str  # as shaders see it
    format: str = ""
    dimensions: str = "2D"


def shader_of(step: Step, axes: Mapping[str, str], library: Library, info: TargetInfo) -> Shader:
    """Raises Unsupported or BadInput."""
    if step.module:
        return from_spirv(step.shader, step.module, info.dialect)
    choices = {**axes, **{name: str(value) for name, value in step.constants.items()}}
    return assemble(library, step.shader, choices, info.dialect, step.runs_as, info.extensions, step.options)


def prepare(
    plan: Plan,
    axes: Mapping[str, str],
    library: Library,
    info: TargetInfo,
    authority: Authority = "specification",
    memo: Memo | None = None,
) -> Prepared:
    """Raises Unsupported, or BadInput for a shader that does not fit its plan."""
    shaders = tuple(shader_of(step, axes, library, info) for step in plan.steps)
    builder = _JobBuilder(plan, library, info)
    passes = tuple(builder.add_pass(index, shader) for index, shader in enumerate(shaders))
    job = Job(builder.resources(), passes)
    require_within_limits(job, info)
    edited = any(shader.edited for shader in shaders)
    return Prepared(job, shaders, _oracle(plan, info, "author" if edited else authority, memo or Memo()))


def _oracle(plan: Plan, info: TargetInfo, authority: Authority, memo: Memo) -> Oracle:
    layouts = {tensor.name: tensor.layout for tensor in plan.tensors}
    if plan.expected is not None:
        return GivenBounds(authority=authority, layouts=layouts, bounds=plan.expected)
    m = math_for(info)
    return References(
        authority=authority,
        layouts=layouts,
        texelwise=plan.texelwise,
        identity=plan.same_bounds_as and (plan.same_bounds_as, m),
        memo=memo,
        m=m,
        passes=[PassReference(step.output, step.expect, step.bind, bool(step.float_controls)) for step in plan.steps],
        whole=plan.expect,
        measure=plan.measure,
    )


class _JobBuilder:
    def __init__(self, plan: Plan, library: Library, info: TargetInfo) -> None:
        self._steps, self._library, self._info = plan.steps, library, info
        self._tensors = {tensor.name: tensor for tensor in plan.tensors}
        self._textures: dict[str, _TextureUse] = {}
        self._buffers: dict[str, Buffer] = {}  # those that are no tensor

    def add_pass(self, index: int, shader: Shader) -> Pass:
        step, interface = self._steps[index], shader.interface
        if interface.unbindable:
            raise Unsupported(f"{step.shader} uses {interface.unbindable}.")
        if step.strict:
            require_declared(step, shader, self._library, self._tensors)
        try:
            constants = uniforms.specialization(interface.constants, step.specialization)
            groups = settable(step, interface, self._tensors)
            values = uniforms.assigned([each for group in groups.values() for each in group], step.uniforms)
            blocks = {port: uniforms.block_bytes(group, values) for port, group in groups.items() if port}
            pushed = uniforms.block_bytes(interface.pushed, values)
        except BadInput as problem:
            raise BadInput(f"{step.shader}: {problem}") from None
        self._require_known(step, groups, values)
        sized = shader.specialized({constant: value.item() for constant, value in constants.items()})
        require_fitting_shader(step, shader, sized, self._info)
        bindings = (self._binding(index, port, blocks.get(port)) for port in interface.ports)
        return Pass(
            module=shader.module,
            title=step.title,
            draw=self._draw(step, shader) if step.runs_as == "fragment" else None,
            groups=step.groups,
            bindings=tuple(filter(None, bindings)),
            uniforms=uniforms.plain_uniforms(interface.uniforms, values),
            push_constants=pushed,
            specialization=tuple((constant, value.tobytes()) for constant, value in constants.items()),
            float_controls=step.float_controls,
            writes=step.outputs,
            reads=self._reads_after(index),
        )

    def _require_known(
        self, step: Step, groups: Mapping[Port | None, Sequence[Variable]], values: Mapping[str, Array | None]
    ) -> None:
        """Raises Unsupported where a uniform's value or place is known to a desktop compiler alone."""
        if packed := next((port for port in groups if port and port.packed), None):
            raise Unsupported(f"{step.shader} has the packed block {packed.block}, whose layout only the driver knows.")
        left = [each.name for each in groups[None] if each.used and values[each.name] is None]
        if left and self._info.dialect.language != "desktop":
            raise Unsupported(f"Only desktop GLSL works out the initializer of {left[0]}. Give it in `uniforms`.")

    def _reads_after(self, index: int) -> tuple[str, ...]:
        """Reading back as late as possible keeps passes in one submission, where a missing barrier can show."""
        written = dict.fromkeys(name for step in self._steps[: index + 1] for name in step.outputs)
        if index == len(self._steps) - 1:
            return tuple(written)
        return tuple(name for name in written if name in self._steps[index + 1].outputs)

    def _binding(self, index: int, port: Port, members: bytes | None) -> Binding | None:
        step = self._steps[index]
        name = tensor_for(port, step, self._tensors)
        if members is not None:
            name, size = f"{port.block} of pass {index + 1}", max(port.type.size, len(members), 1)
            data = members.ljust(size + -size % 16, b"\0")
            self._buffers[name] = Buffer(size=len(data), data=data, is_input=False)
        elif name not in self._tensors:
            if not port.used:
                return None
            raise BadInput(
                f"{step.shader} declares {name or port.name!r}, but the tensors are: {', '.join(self._tensors)}."
            )
        elif port.kind in ("sampler", "image"):
            known = self._textures.get(name, _TextureUse(""))
            self._textures[name] = _TextureUse(port.type.scalar, port.format or known.format, port.dimensions)
        return Binding(port.block or port.name, name, port.kind, port.slot, port.set, port.index)

    def _draw(self, step: Step, shader: Shader) -> Draw:
        interface = shader.interface
        for at, name in enumerate(step.outputs):
            scalar = interface.outputs[at].type.scalar if at < len(interface.outputs) else "f32"
            self._textures[name] = self._textures.get(name, _TextureUse(scalar))._replace(scalar=scalar)
            if scalar == "f32" and self._info.dialect.language == "es":
                require(self._info.dialect, "float_targets")
        varyings = sorted(interface.varyings, key=lambda each: not each.used)
        coordinate = next((each for each in varyings if each.type == Type("f32", 2)), None)
        if other := next((each for each in varyings if each.used and each is not coordinate), None):
            raise Unsupported(f"{step.shader} reads {other.name} from a vertex shader. gpudiag's gives only one vec2.")
        vertex = vertex_shader(shader.version, *((coordinate.name, coordinate.qualifiers) if coordinate else ()))
        if not shader.version.is_legacy:
            return Draw(vertex, step.outputs)
        self._buffers[_CORNERS] = Buffer(size=len(_CORNER_DATA), data=_CORNER_DATA, is_input=False)
        return Draw(vertex, step.outputs, attributes={_CORNERS: Stream(_CORNERS, components=2)})

    def resources(self) -> dict[str, Buffer | Texture]:
        return {
            name: _resource(tensor, self._textures.get(name)) for name, tensor in self._tensors.items()
        } | self._buffers


def _resource(tensor: Tensor, use: _TextureUse | None) -> Buffer | Texture:
    layout, grid, is_input = tensor.layout, tensor.layout.grid, tensor.values is not None
    size = grid.size * layout.dtype.itemsize
    if tensor.values is None:
        data = np.array(layout.poison, layout.bits_dtype).tobytes()
    else:
        data = layout.pack(tensor.values, tensor.zero_padding)
    if not use:
        return Buffer(size=size, data=data, is_input=is_input)
    # The depth is the tensor's first dimension, unless its layout has one of its own.
    is_deep = use.dimensions != "2D"
    layers = layout.shape[0] if is_deep and not grid.depth and grid.height % layout.shape[0] == 0 else 1
    return Texture(
        size=size,
        data=data,
        is_input=is_input,
        format=_format(tensor, use),
        width=grid.width,
        height=grid.height // layers,
        depth=grid.depth or (layers if is_deep else 0),
        layered=use.dimensions == "2DArray",
    )


def _format(tensor: Tensor, use: _TextureUse) -> str:
    """By default a float texture has a channel for each lane, and an integer one holds the lanes' bits in words."""
    layout, lanes = tensor.layout, tensor.layout.grid.lanes
    texel_bytes, kind, named = lanes * layout.dtype.itemsize, use.scalar[0], tensor.format or use.format
    for name in [named] if named else TEXELS:
        channels, channel = TEXELS[name]
        seen_as = "u" if name.endswith("ui") else "i" if name.endswith("i") else "f"
        fits = channel == layout.dtype.str[1:] if kind == "f" else channel[1] == "4" or bool(named)
        if seen_as == kind and fits and channels * int(channel[1]) == texel_bytes:
            return name
    wanted = f"the format {named}" if named else "a float texture" if kind == "f" else "an integer texture"
    raise BadInput(
        f"{tensor.name!r} has {lanes} lane(s) of {layout.element}, which {wanted} cannot hold for this shader."
    )
