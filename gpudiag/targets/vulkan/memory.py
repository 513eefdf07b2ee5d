"""A job's buffers and images, in the GPU's own memory, and the host buffer that fills and reads them."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from gpudiag.model.job import TEXELS, Binding, Buffer, Texture
from gpudiag.targets.vulkan.device import Device, vk

_KINDS = {"f": "SFLOAT", "u": "UINT", "i": "SINT"}
_TRANSFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_HOST = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL


def format_of(texture: Texture) -> int:
    channels, channel = TEXELS[texture.format]
    lanes = "".join(f"{lane}{8 * int(channel[1])}" for lane in "RGBA"[:channels])
    return int(getattr(vk, f"VK_FORMAT_{lanes}_{'UNORM' if texture.format.endswith('8') else _KINDS[channel[0]]}"))


def _allocate(device: Device, needs: Any, cleanup: ExitStack, *preferences: int) -> Any:
    index = next(
        index
        for wanted in preferences
        for index, flags in enumerate(device.memory_types)
        if needs.memoryTypeBits >> index & 1 and flags & wanted == wanted
    )
    request = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
    memory = vk.vkAllocateMemory(device.handle, request, None)
    cleanup.callback(vk.vkFreeMemory, device.handle, memory, None)
    return memory


def _buffer(device: Device, size: int, usage: int, cleanup: ExitStack, *preferences: int) -> tuple[Any, Any]:
    buffer = vk.vkCreateBuffer(device.handle, vk.VkBufferCreateInfo(size=size, usage=usage | _TRANSFER), None)
    cleanup.callback(vk.vkDestroyBuffer, device.handle, buffer, None)
    memory = _allocate(device, vk.vkGetBufferMemoryRequirements(device.handle, buffer), cleanup, *preferences)
    vk.vkBindBufferMemory(device.handle, buffer, memory, 0)
    return buffer, memory


class Staging:
    """Host memory that outlives the jobs, since mapping it anew is slow."""

    def __init__(self, device: Device, size: int) -> None:
        self.size, self.cleanup = size, ExitStack()
        cached = _HOST | vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
        self.buffer, memory = _buffer(device, size, 0, self.cleanup, cached, _HOST)
        self.bytes = vk.vkMapMemory(device.handle, memory, 0, size, 0)


@dataclass(frozen=True)
class DeviceBuffer:
    handle: Any
    size: int

    def upload(self, commands: Any, staging: Staging, span: slice, offset: int = 0) -> None:
        region = {"srcOffset": span.start, "dstOffset": offset, "size": span.stop - span.start}
        vk.vkCmdCopyBuffer(commands, staging.buffer, self.handle, 1, [region])

    def download(self, commands: Any, staging: Staging, offset: int) -> None:
        vk.vkCmdCopyBuffer(commands, self.handle, staging.buffer, 1, [{"dstOffset": offset, "size": self.size}])

    def descriptor(self, binding: Binding, sampler: Any) -> dict[str, Any]:
        size = binding.size or self.size - binding.offset
        return {"pBufferInfo": [{"buffer": self.handle, "offset": binding.offset, "range": size}]}


@dataclass(frozen=True)
class DeviceImage:
    handle: Any
    view: Any
    extent: tuple[int, int, int]
    colour: dict[str, int]  # its aspect and its layers

    def upload(self, commands: Any, staging: Staging, span: slice, offset: int = 0) -> None:
        """All of it."""
        transition = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            newLayout=_GENERAL,
            image=self.handle,
            subresourceRange=self.colour | {"levelCount": 1},
        )
        stages = (vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, vk.VK_PIPELINE_STAGE_TRANSFER_BIT)
        vk.vkCmdPipelineBarrier(commands, *stages, 0, 0, None, 0, None, 1, [transition])
        vk.vkCmdCopyBufferToImage(commands, staging.buffer, self.handle, _GENERAL, 1, self._region(span.start))

    def download(self, commands: Any, staging: Staging, offset: int) -> None:
        vk.vkCmdCopyImageToBuffer(commands, self.handle, _GENERAL, staging.buffer, 1, self._region(offset))

    def descriptor(self, binding: Binding, sampler: Any) -> dict[str, Any]:
        return {"pImageInfo": [{"sampler": sampler, "imageView": self.view, "imageLayout": _GENERAL}]}

    def _region(self, offset: int) -> list[dict[str, Any]]:
        return [{"bufferOffset": offset, "imageSubresource": self.colour, "imageExtent": self.extent}]


def create(
    device: Device, resource: Buffer | Texture, as_image: bool, cleanup: ExitStack
) -> DeviceBuffer | DeviceImage:
    local = (vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0)
    if isinstance(resource, Buffer):
        usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
        return DeviceBuffer(_buffer(device, resource.size, usage, cleanup, *local)[0], resource.size)
    depth, layers = (0, resource.depth) if resource.layered else (resource.depth, 1)
    extent = (resource.width, resource.height, depth or 1)
    colour = {"aspectMask": vk.VK_IMAGE_ASPECT_COLOR_BIT, "layerCount": layers}
    flat_view = vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY if resource.layered else vk.VK_IMAGE_VIEW_TYPE_2D
    usage = vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT | vk.VK_IMAGE_USAGE_SAMPLED_BIT
    request = vk.VkImageCreateInfo(
        imageType=vk.VK_IMAGE_TYPE_3D if depth else vk.VK_IMAGE_TYPE_2D,
        format=format_of(resource),
        extent=extent,
        mipLevels=1,
        arrayLayers=layers,
        samples=vk.VK_SAMPLE_COUNT_1_BIT,
        usage=usage | (vk.VK_IMAGE_USAGE_STORAGE_BIT if as_image else 0),
    )
    image = vk.vkCreateImage(device.handle, request, None)
    cleanup.callback(vk.vkDestroyImage, device.handle, image, None)
    memory = _allocate(device, vk.vkGetImageMemoryRequirements(device.handle, image), cleanup, *local)
    vk.vkBindImageMemory(device.handle, image, memory, 0)
    view_request = vk.VkImageViewCreateInfo(
        image=image,
        viewType=vk.VK_IMAGE_VIEW_TYPE_3D if depth else flat_view,
        format=format_of(resource),
        subresourceRange=colour | {"levelCount": 1},
    )
    view = vk.vkCreateImageView(device.handle, view_request, None)
    cleanup.callback(vk.vkDestroyImageView, device.handle, view, None)
    return DeviceImage(image, view, extent, colour)
