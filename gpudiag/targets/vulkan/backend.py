"""The back end for `vulkan`: a job's compute passes go to the GPU in one submission."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from gpudiag.errors import Unavailable
from gpudiag.model.job import BindingKind, Job, Outcome, Pass, PassOutcome, Texture
from gpudiag.model.target import Api
from gpudiag.shader.spirv.compile import INSTALL_GLSLANG, SHIPPED_CACHE, InvalidShader, find_glslang, spirv_of
from gpudiag.targets.vulkan.device import Device, open_device, vk
from gpudiag.targets.vulkan.memory import DeviceBuffer, DeviceImage, Staging, create, format_of

_KEPT_PIPELINES = 128
_GLSLANG_CALLS = 4  # at a time
_FIRST_STAGING_BYTES = 1 << 22
_TEXEL_BYTES = 16  # of the widest format; a copy must start on a whole texel
_COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
_DESCRIPTORS: dict[BindingKind, int] = {
    "sampler": vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    "image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "block": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
}
_FILTERS = {"nearest": vk.VK_FILTER_NEAREST, "linear": vk.VK_FILTER_LINEAR}
_WRAPS = {"clamp": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, "repeat": vk.VK_SAMPLER_ADDRESS_MODE_REPEAT}
_NOT_A_REFUSAL = (vk.VkErrorDeviceLost, vk.VkErrorOutOfHostMemory, vk.VkErrorOutOfDeviceMemory)

_Objects = dict[str, DeviceBuffer | DeviceImage]


@dataclass(frozen=True)
class _Pipeline:
    handle: Any
    layout: Any
    set_layouts: list[Any]
    cleanup: ExitStack


class VulkanBackend:
    def __init__(self, device: Device) -> None:
        self.info, self._device, self._handle = device.info, device, device.handle
        self._queue = vk.vkGetDeviceQueue(device.handle, device.queue_family, 0)
        pool = vk.VkCommandPoolCreateInfo(
            flags=vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, queueFamilyIndex=device.queue_family
        )
        request = vk.VkCommandBufferAllocateInfo(
            commandPool=vk.vkCreateCommandPool(device.handle, pool, None), commandBufferCount=1
        )
        self._commands = vk.vkAllocateCommandBuffers(device.handle, request)[0]
        self._samplers = {(each, wrap): self._sampler(each, wrap) for each in _FILTERS for wrap in _WRAPS}
        self._staging = Staging(device, _FIRST_STAGING_BYTES)
        self._pipelines: OrderedDict[Hashable, _Pipeline] = OrderedDict()
        self._compilers = ThreadPoolExecutor(_GLSLANG_CALLS)

    def _sampler(self, filtering: str, wrap: str) -> Any:
        modes = {f"addressMode{axis}": _WRAPS[wrap] for axis in "UVW"}
        request = vk.VkSamplerCreateInfo(magFilter=_FILTERS[filtering], minFilter=_FILTERS[filtering], **modes)
        return vk.vkCreateSampler(self._handle, request, None)

    def run(self, job: Job) -> Outcome:
        try:
            return self._compile_and_run(job)
        except Unavailable as reason:
            return Outcome("stopped", message=str(reason))
        except vk.VkErrorDeviceLost:
            return Outcome("lost", message="The driver reset the GPU.")
        except vk.VkError as error:
            return Outcome("error", message=f"Vulkan reported {type(error).__name__}.")

    def _compile_and_run(self, job: Job) -> Outcome:
        if lacking := self._unsupported_format(job):
            return Outcome("unsupported", message=f"This device cannot use {lacking} in that way.")
        while len(self._pipelines) > (0 if job.recompile else _KEPT_PIPELINES):
            self._pipelines.popitem(last=False)[1].cleanup.close()
        # glslang is the slow part of a first run, so all of a job's new shaders go to it at once.
        new = {_key(step): step for step in job.passes if _key(step) not in self._pipelines}
        modules = {key: self._compilers.submit(spirv_of, step) for key, step in new.items()}
        ready: list[tuple[Pass, _Pipeline, float]] = []
        for step in job.passes:
            started = perf_counter()
            try:
                ready.append((step, self._pipeline(step, modules), perf_counter() - started))
            except InvalidShader as log:
                return Outcome("rejected", self._execute(job, ready), str(log), reached_driver=False)
            except _NOT_A_REFUSAL:
                raise
            except vk.VkError as error:
                refusal = f"The driver would not build a pipeline from valid SPIR-V ({type(error).__name__})."
                return Outcome("rejected", self._execute(job, ready), refusal)
        return Outcome("done", self._execute(job, ready))

    def _unsupported_format(self, job: Job) -> str:
        for binding in (binding for step in job.passes for binding in step.bindings):
            if isinstance(texture := job.resources[binding.resource], Texture):
                use = (
                    "STORAGE_IMAGE"
                    if binding.kind == "image"
                    else "SAMPLED_IMAGE" + "_FILTER_LINEAR" * (binding.filter == "linear")
                )
                offered = vk.vkGetPhysicalDeviceFormatProperties(self._device.physical, format_of(texture))
                if not offered.optimalTilingFeatures & getattr(vk, f"VK_FORMAT_FEATURE_{use}_BIT"):
                    return f"an {texture.format} {binding.kind}"
        return ""

    def _pipeline(self, step: Pass, modules: dict[Hashable, Future[bytes]]) -> _Pipeline:
        key = _key(step)
        if key not in self._pipelines:
            with ExitStack() as cleanup:
                self._pipelines[key] = self._build(step, modules[key].result(), cleanup)
        self._pipelines.move_to_end(key)
        return self._pipelines[key]

    def _make(self, kind: str, cleanup: ExitStack, **fields: Any) -> Any:
        made = getattr(vk, f"vkCreate{kind}")(self._handle, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self._handle, made, None)
        return made

    def _build(self, step: Pass, code: bytes, cleanup: ExitStack) -> _Pipeline:
        module = self._make("ShaderModule", cleanup, codeSize=len(code), pCode=code)
        set_layouts = [self._make("DescriptorSetLayout", cleanup, pBindings=slots) for slots in _sets(step)]
        pushed = [(_COMPUTE, 0, len(step.push_constants))] if step.push_constants else []
        layout = self._make("PipelineLayout", cleanup, pSetLayouts=set_layouts, pPushConstantRanges=pushed)
        entries, values = [], b""
        for constant, value in step.specialization:
            entries.append((constant, len(values), len(value)))
            values += value
        constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(values), pData=vk.ffi.from_buffer(values))
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=_COMPUTE, module=module, pName=step.module.entry, pSpecializationInfo=constants if entries else None
        )
        request = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self._handle, vk.VK_NULL_HANDLE, 1, [request], None)[0]
        cleanup.callback(vk.vkDestroyPipeline, self._handle, pipeline, None)
        return _Pipeline(pipeline, layout, set_layouts, cleanup.pop_all())

    def _execute(self, job: Job, ready: list[tuple[Pass, _Pipeline, float]]) -> tuple[PassOutcome, ...]:
        if not ready:
            return ()
        started = perf_counter()
        sizes = [resource.size for resource in job.resources.values()]
        for step, _, _ in ready:
            sizes += [
                *(len(upload.data) for upload in step.uploads),
                *(job.resources[name].size for name in step.reads),
            ]
        spans = self._reserve(sizes)
        images = {binding.resource for step in job.passes for binding in step.bindings if binding.kind == "image"}
        with ExitStack() as cleanup:
            objects = {
                name: create(self._device, job.resources[name], name in images, cleanup) for name in job.resources
            }
            vk.vkBeginCommandBuffer(self._commands, vk.VkCommandBufferBeginInfo())
            cleanup.callback(vk.vkResetCommandBuffer, self._commands, 0)
            for name, span in zip(job.resources, spans, strict=False):
                self._staging.bytes[span] = job.resources[name].contents()
                objects[name].upload(self._commands, self._staging, span)
            reads = []
            for step, pipeline, _ in ready:
                for upload, span in zip(step.uploads, spans, strict=False):
                    self._barrier()
                    self._staging.bytes[span] = upload.data
                    objects[upload.resource].upload(self._commands, self._staging, span, upload.offset)
                self._barrier()
                self._dispatch(step, pipeline, objects, cleanup)
                reads.append(dict(zip(step.reads, spans, strict=False)))
                if step.reads:
                    self._barrier()
                for name, span in reads[-1].items():
                    objects[name].download(self._commands, self._staging, span.start)
            self._barrier(vk.VK_PIPELINE_STAGE_HOST_BIT)
            vk.vkEndCommandBuffer(self._commands)
            vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self._commands])], vk.VK_NULL_HANDLE)
            vk.vkQueueWaitIdle(self._queue)
        share = (perf_counter() - started) / len(ready)  # one submission has one time
        return tuple(
            PassOutcome({name: self._staging.bytes[span] for name, span in read.items()}, "", compile_seconds, share)
            for read, (_, _, compile_seconds) in zip(reads, ready, strict=True)
        )

    def _reserve(self, sizes: list[int]) -> Iterator[slice]:
        """A span of the staging buffer for each size."""
        spans, end = [], 0
        for size in sizes:
            spans.append(slice(end, end + size))
            end += size + -size % _TEXEL_BYTES
        if end > self._staging.size:
            self._staging, outgrown = Staging(self._device, end), self._staging
            outgrown.cleanup.close()
        return iter(spans)

    def _barrier(self, before: int = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT) -> None:
        accesses = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
        barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=accesses)
        after = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        vk.vkCmdPipelineBarrier(self._commands, after, before, 0, 1, [barrier], 0, None, 0, None)

    def _dispatch(self, step: Pass, pipeline: _Pipeline, objects: _Objects, cleanup: ExitStack) -> None:
        point = vk.VK_PIPELINE_BIND_POINT_COMPUTE
        vk.vkCmdBindPipeline(self._commands, point, pipeline.handle)
        if step.bindings:
            sets = self._descriptor_sets(step, pipeline, objects, cleanup)
            vk.vkCmdBindDescriptorSets(self._commands, point, pipeline.layout, 0, len(sets), sets, 0, None)
        if pushed := step.push_constants:
            vk.vkCmdPushConstants(self._commands, pipeline.layout, _COMPUTE, 0, len(pushed), vk.ffi.from_buffer(pushed))
        vk.vkCmdDispatch(self._commands, *step.groups)

    def _descriptor_sets(self, step: Pass, pipeline: _Pipeline, objects: _Objects, cleanup: ExitStack) -> Any:
        sizes = [(_DESCRIPTORS[binding.kind], 1) for binding in step.bindings]
        pool = self._make("DescriptorPool", cleanup, maxSets=len(pipeline.set_layouts), pPoolSizes=sizes)
        request = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=pipeline.set_layouts)
        made = list(vk.vkAllocateDescriptorSets(self._handle, request))
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=made[binding.set],
                dstArrayElement=binding.index,
                dstBinding=binding.slot,
                descriptorCount=1,
                descriptorType=_DESCRIPTORS[binding.kind],
                **objects[binding.resource].descriptor(binding, self._samplers[binding.filter, binding.wrap]),
            )
            for binding in step.bindings
        ]
        vk.vkUpdateDescriptorSets(self._handle, len(writes), writes, 0, None)
        return made


def _sets(step: Pass) -> list[list[tuple[int, int, int, int]]]:
    """For each descriptor set, its bindings: number, type, count and stage."""
    counts = Counter((binding.set, binding.slot, _DESCRIPTORS[binding.kind]) for binding in step.bindings)
    numbers = range(1 + max((binding.set for binding in step.bindings), default=0))
    return [
        [(slot, kind, count, _COMPUTE) for (of, slot, kind), count in counts.items() if of == number]
        for number in numbers
    ]


def _key(step: Pass) -> Hashable:
    layout = tuple((binding.set, binding.slot, binding.kind) for binding in step.bindings), len(step.push_constants)
    return step.module, step.specialization, step.float_controls, layout


def open_backend(api: Api, device: int) -> VulkanBackend:
    opened = open_device(device)
    if not find_glslang() and not any(SHIPPED_CACHE.glob("*")):
        raise Unavailable(INSTALL_GLSLANG)
    return VulkanBackend(opened)
