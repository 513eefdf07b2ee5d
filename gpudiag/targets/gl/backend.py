"""The back end for `gl`, `gles` and `window`."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any

import moderngl

from gpudiag.errors import Unavailable
from gpudiag.model.job import TEXELS, Binding, Buffer, Job, Outcome, Pass, PassOutcome, Texture
from gpudiag.model.target import Api, target_id
from gpudiag.targets.gl.calls import (
    CONTEXT_LOST,
    OUT_OF_MEMORY,
    GlCalls,
)
from gpudiag.targets.gl.egl import EglContext
from gpudiag.targets.gl.info import describe

_KEPT_PROGRAMS = 64


class GlBackend:
    """Runs jobs on the context that is current, whose functions `address` finds."""

    def __init__(
        self, address: Callable[[str], int], api: Api, device: int = 0, devices: int = 1, **details: str
    ) -> None:
        self._calls = GlCalls(address)
        moderngl.init_context(self._calls)
        self.context = moderngl.get_context()
        self.info = describe(self._calls, target_id(api, device), api, devices, details)
        # moderngl rebinds the last framebuffer used, which therefore must outlive each job.
        self._resting = self.context.framebuffer(self.context.texture((1, 1), 4))
        self._programs: OrderedDict[Hashable, Any] = OrderedDict()
        self._reports_resets = self.info.dialect.version >= (320 if self._calls.es else 450)

    def run(self, job: Job) -> Outcome:
        self._first_error()  # moderngl's start-up queries leave some behind on OpenGL ES
        finished: list[PassOutcome] = []
        with ExitStack() as cleanup:
            objects = {name: self._upload(job, name, cleanup) for name in job.resources}
            for step in job.passes:
                started = perf_counter()
                try:
                    program = self._program(step, job.recompile)
                except moderngl.Error as refusal:
                    return self._failure(finished) or Outcome("rejected", tuple(finished), _compiler_log(refusal))
                compiled = perf_counter()
                if unset := _unset_uniform(step, program):
                    return Outcome(
                        "unsupported", message=f"gpudiag could not read the declaration of the uniform {unset}."
                    )
                self._execute(job, step, program, objects, cleanup)
                reads = {name: self._read(objects[name], job.resources[name]) for name in step.reads}
                if failure := self._failure(finished):
                    return failure
                finished.append(PassOutcome(reads, "", compiled - started, perf_counter() - compiled))
        return Outcome("done", tuple(finished))

    def _first_error(self) -> int:
        first = error = self._calls.error()
        while error and error != CONTEXT_LOST:
            error = self._calls.error()
        return error or first

    def _failure(self, finished: list[PassOutcome]) -> Outcome | None:
        error = self._first_error()
        reset = self._reports_resets and self._calls.was_reset()
        if reset or error == CONTEXT_LOST:
            return Outcome("lost", tuple(finished), "The driver reset the GPU.")
        if error:
            cause = "out of memory" if error == OUT_OF_MEMORY else f"error {error:#06x}"
            return Outcome("error", tuple(finished), f"OpenGL reported {cause}.")
        return None

    def _upload(self, job: Job, name: str, cleanup: ExitStack) -> Any:
        resource = job.resources[name]
        if isinstance(resource, Buffer):
            made = self.context.buffer(resource.contents())
        else:
            channels, stored = TEXELS[resource.format]
            solid = self.context.texture_array if resource.layered else self.context.texture3d
            create = solid if resource.depth else self.context.texture
            size = (resource.width, resource.height, resource.depth)[: 3 if resource.depth else 2]
            made = create(size, channels, resource.contents(), dtype="f1" if resource.format.endswith("8") else stored)
            if self._calls.es and any(b.resource == name and b.kind == "image" for p in job.passes for b in p.bindings):
                self._calls.make_immutable(made.glo, resource)
                made.write(resource.contents())
            _sample_as(made, "nearest", "clamp")
        cleanup.callback(made.release)
        return made

    def _program(self, step: Pass, recompile: bool) -> Any:
        # A program remembers its uniforms, so one that has been set is no longer at its initializer.
        key = (step.draw and step.draw.vertex, step.module, *(each.name for each in step.uniforms if not each.data))
        if recompile and key in self._programs:
            self._programs.pop(key).release()
        if key not in self._programs:
            if step.draw:
                self._programs[key] = self.context.program(step.draw.vertex.text, step.module.text)
            else:
                self._programs[key] = self.context.compute_shader(step.module.text)
            if len(self._programs) > _KEPT_PROGRAMS:
                self._programs.popitem(last=False)[1].release()
        self._programs.move_to_end(key)
        return self._programs[key]

    def _execute(self, job: Job, step: Pass, program: Any, objects: dict[str, Any], cleanup: ExitStack) -> None:
        for upload in step.uploads:
            is_buffer = isinstance(job.resources[upload.resource], Buffer)
            objects[upload.resource].write(upload.data, **({"offset": upload.offset} if is_buffer else {}))
        for uniform in step.uniforms:
            if uniform.data and (active := program.get(uniform.name, None)):
                # A compiler may drop the end of an array that is never read.
                active.write(uniform.data[: active.array_length * active.element_size])
        for binding in step.bindings:
            self._bind(program, binding, objects[binding.resource], job.resources[binding.resource])
        if not (draw := step.draw):
            program.run(*step.groups)
            self.context.memory_barrier()
            return
        framebuffer = self.context.framebuffer([objects[name] for name in draw.targets])
        cleanup.callback(framebuffer.release)
        framebuffer.viewport = draw.viewport or framebuffer.viewport
        framebuffer.use()
        self._calls.draw(program.glo, draw, {name: made.glo for name, made in objects.items()})
        self._resting.use()

    def _bind(self, program: Any, binding: Binding, bound: Any, resource: Buffer | Texture) -> None:
        slot = binding.slot + binding.index
        if isinstance(resource, Buffer):
            attach = bound.bind_to_storage_buffer if binding.kind == "storage" else bound.bind_to_uniform_block
            attach(slot, offset=binding.offset, size=binding.size or -1)
            # OpenGL ES takes a storage block's and an image's binding from the shader alone.
            if binding.kind == "block" or not self._calls.es:
                self._calls.set_block(program.glo, binding.name, binding.kind == "storage", slot)
        elif binding.kind == "image":
            self._calls.bind_image(slot, bound.glo, resource)
            if not self._calls.es:
                self._calls.set_unit(program.glo, binding.name, slot)
        elif self._calls.set_unit(program.glo, binding.name, slot):
            _sample_as(bound, binding.filter, binding.wrap)
            bound.use(slot)

    def _read(self, made: Any, resource: Buffer | Texture) -> bytes:
        return bytes(made.read()) if isinstance(resource, Buffer) else self._calls.read_texture(made.glo, resource)


def _sample_as(texture: Any, filtering: str, wrap: str) -> None:
    texture.filter = (moderngl.LINEAR if filtering == "linear" else moderngl.NEAREST,) * 2
    texture.repeat_x = texture.repeat_y = wrap == "repeat"


def _unset_uniform(step: Pass, program: Any) -> str:
    """One that the driver's compiler found and the job does not know, which would silently be zero."""
    known = {each.name for each in step.uniforms} | {each.name.partition("[")[0] for each in step.bindings}
    active = (name for name in program if isinstance(program[name], moderngl.Uniform) and not name.startswith("gl_"))
    return next((name for name in active if name not in known), "")


def _compiler_log(refusal: Exception) -> str:
    """The driver's own words, without moderngl's heading."""
    return str(refusal).split("=====\n")[-1].strip()


def _pci_ids(render_node: str) -> dict[str, str]:
    device = Path("/sys/class/drm", Path(render_node).name, "device")
    if not render_node or not (device / "vendor").exists():
        return {}
    return {"pci": ":".join((device / part).read_text().strip().removeprefix("0x") for part in ("vendor", "device"))}


def open_backend(api: Api, device: int) -> GlBackend:
    if sys.platform not in ("win32", "darwin"):
        egl = EglContext(device, es=api == "gles")
        return GlBackend(egl.address, api, device, egl.devices, **_pci_ids(egl.render_node()))
    from gpudiag.targets.gl.native import native_context

    if api == "gles":
        raise Unavailable("This system has no OpenGL ES driver. The browser target covers the same language.")
    if device:
        raise Unavailable("On this system OpenGL reaches only the GPU that the system picks for each program.")
    return GlBackend(native_context(), api)
