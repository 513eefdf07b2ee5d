"""The back end for `gl`, `gles` and `window`."""

import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any

import moderngl

from gpudiag.errors import Unavailable
from gpudiag.model.job import TEXELS, Buffer, Job, Outcome, Pass, PassOutcome, Texture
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
        self._programs: OrderedDict[tuple[str, str], Any] = OrderedDict()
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
            create = self.context.texture3d if resource.depth else self.context.texture
            size = (resource.width, resource.height, resource.depth)[: 3 if resource.depth else 2]
            made = create(size, channels, resource.contents(), dtype="f1" if stored == "u1" else stored)
            if self._calls.es and any(b.resource == name and b.kind == "image" for p in job.passes for b in p.bindings):
                self._calls.make_immutable(made.glo, resource)
                made.write(resource.contents())
            made.filter = (moderngl.NEAREST, moderngl.NEAREST)
            made.repeat_x = made.repeat_y = False
        cleanup.callback(made.release)
        return made

    def _program(self, step: Pass, recompile: bool) -> Any:
        key = (step.vertex_source, step.source)
        if recompile and key in self._programs:
            self._programs.pop(key).release()
        if key not in self._programs:
            if step.stage == "compute":
                self._programs[key] = self.context.compute_shader(step.source)
            else:
                self._programs[key] = self.context.program(step.vertex_source, step.source)
            if len(self._programs) > _KEPT_PROGRAMS:
                self._programs.popitem(last=False)[1].release()
        self._programs.move_to_end(key)
        return self._programs[key]

    def _execute(self, job: Job, step: Pass, program: Any, objects: dict[str, Any], cleanup: ExitStack) -> None:
        for uniform in step.uniforms:
            if active := program.get(uniform.name, None):
                active.write(uniform.data)
        for binding in step.bindings:
            bound, resource = objects[binding.resource], job.resources[binding.resource]
            if binding.kind == "storage":
                bound.bind_to_storage_buffer(binding.slot)
            elif binding.kind == "block":
                bound.bind_to_uniform_block(binding.slot)
            elif binding.kind == "image" and isinstance(resource, Texture):
                self._calls.bind_image(binding.slot, bound.glo, resource)
            elif sampler := program.get(binding.name, None):
                bound.use(binding.slot)
                sampler.value = binding.slot
        if step.stage == "compute":
            program.run(*step.groups)
            self.context.memory_barrier()
            return
        framebuffer = self.context.framebuffer(objects[step.target])
        quad = self.context.vertex_array(program, [])
        cleanup.callback(framebuffer.release)
        cleanup.callback(quad.release)
        framebuffer.use()
        quad.render(moderngl.TRIANGLES, vertices=6)
        self._resting.use()

    def _read(self, made: Any, resource: Buffer | Texture) -> bytes:
        return bytes(made.read()) if isinstance(resource, Buffer) else self._calls.read_texture(made.glo, resource)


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
