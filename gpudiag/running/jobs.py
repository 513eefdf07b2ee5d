"""Turns a plan into a job for one target."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpudiag.checks.plan import Plan, Step, Tensor
from gpudiag.errors import BadInput
from gpudiag.model.job import TEXELS, Binding, Buffer, Job, Pass, Stage, Texture, Uniform
from gpudiag.model.target import TargetInfo
from gpudiag.running.limits import require_within_limits
from gpudiag.shader.assemble import Shader, assemble, require, vertex_shader
from gpudiag.shader.library import Library

_FORMAT_OF = {texel: name for name, texel in TEXELS.items()}


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    job: Job
    shaders: tuple[Shader, ...]
    read_after: tuple[int, ...]  # for each step, the pass whose reads hold what it wrote


def stage_of(step: Step) -> Stage:
    return step.stage or ("compute" if step.shader.lower().endswith(".comp") else "fragment")


def prepare(
    plan: Plan, axes: Mapping[str, str], library: Library, info: TargetInfo, recompile: bool = False
) -> Prepared:
    """Raises Unsupported, or BadInput for a shader that does not fit its plan."""
    shaders = tuple(
        assemble(
            library,
            step.shader,
            {**axes, **{k: str(v) for k, v in step.constants.items()}},
            info.dialect,
            stage_of(step),
        )
        for step in plan.steps
    )
    # Reading back as late as possible keeps passes in one submission, where a missing barrier can show.
    outputs = [step.output for step in plan.steps]
    read_after = tuple([*outputs, name].index(name, index + 1) - 1 for index, name in enumerate(outputs))
    passes = tuple(
        _pass(
            plan,
            step,
            shader,
            library,
            tuple(name for name, at in zip(outputs, read_after, strict=True) if at == index),
        )
        for index, (step, shader) in enumerate(zip(plan.steps, shaders, strict=True))
    )
    integer_textures = _textures(plan, shaders, info)
    resources = {tensor.name: _resource(tensor, integer_textures.get(tensor.name)) for tensor in plan.tensors}
    job = Job(resources, passes, recompile)
    require_within_limits(job, info)
    return Prepared(plan, job, shaders, read_after)


def _pass(plan: Plan, step: Step, shader: Shader, library: Library, reads: tuple[str, ...]) -> Pass:
    known = [tensor.name for tensor in plan.tensors]
    bindings = tuple(
        Binding(port.name, step.bind.get(port.name, port.name), port.kind, port.slot) for port in shader.interface.ports
    )
    for binding in bindings:
        if binding.resource not in known:
            raise BadInput(f"{step.shader} declares {binding.name!r}, but the tensors are: {', '.join(known)}.")
    fragment = stage_of(step) == "fragment"
    return Pass(
        stage=stage_of(step),
        source=shader.text,
        bindings=bindings,
        uniforms=tuple(_uniform(step, name, kind) for name, kind in shader.interface.uniforms),
        vertex_source=vertex_shader(library, shader.text.split("\n", 1)[0], shader.interface.varying)
        if fragment
        else "",
        target=step.output if fragment else "",
        groups=step.groups,
        specialization=step.specialization,
        float_controls=step.float_controls,
        reads=reads,
    )


def _uniform(step: Step, name: str, kind: str) -> Uniform:
    """One that the step does not set is zero, as in OpenGL."""
    size = int(kind[-1]) if kind[-1].isdigit() else 1
    values = np.asarray(step.uniforms.get(name, [0] * size)).astype({"i": "i4", "u": "u4"}.get(kind[0], "f4"))
    if values.size != size:
        raise BadInput(f"{step.shader} declares {kind} {name}, but its value has {values.size} number(s).")
    return Uniform(name, kind, values.tobytes())


def _textures(plan: Plan, shaders: tuple[Shader, ...], info: TargetInfo) -> dict[str, bool]:
    """The tensors that live in textures, and whether shaders see each as integers."""
    integer = {}
    for step, shader in zip(plan.steps, shaders, strict=True):
        for port in shader.interface.ports:
            if port.kind in ("sampler", "image"):
                integer[step.bind.get(port.name, port.name)] = port.integer
        if stage_of(step) == "fragment":
            integer[step.output] = shader.interface.integer_output
        if integer.get(step.output) is False and info.dialect.language == "es":
            require(info.dialect, "float_targets")
    return integer


def _resource(tensor: Tensor, integer_texture: bool | None) -> Buffer | Texture:
    layout, grid = tensor.layout, tensor.layout.grid
    size = grid.size * layout.dtype.itemsize
    if tensor.values is None:
        data = np.array(layout.poison, layout.bits_dtype).tobytes()
    else:
        data = layout.pack(tensor.values, tensor.zero_padding)
    if integer_texture is None:
        return Buffer(size=size, data=data)
    texel = (grid.lanes * layout.dtype.itemsize // 4, "u4") if integer_texture else (grid.lanes, layout.dtype.str[1:])
    if texel not in _FORMAT_OF or (texel[1] == "u4") != integer_texture:
        kind = "an integer" if integer_texture else "a float"
        raise BadInput(
            f"{tensor.name!r} has {grid.lanes} lane(s) of {layout.element}, which {kind} texture cannot hold."
        )
    return Texture(
        size=size, data=data, format=_FORMAT_OF[texel], width=grid.width, height=grid.height, depth=grid.depth
    )
