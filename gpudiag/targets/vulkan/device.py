"""Opens one Vulkan device with every feature that a check may need, and describes it."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from gpudiag.errors import Unavailable
from gpudiag.model.target import TargetInfo, is_software, target_id
from gpudiag.paths import macos_library_path
from gpudiag.shader.dialects import FLOAT_CONTROL_FEATURES, SUBGROUP_FEATURES, vulkan_dialect

_INSTALL = {"win32": "Install your GPU maker's driver.", "darwin": "Install vulkan-loader and molten-vk (Homebrew)."}
_INSTALL_DRIVER = _INSTALL.get(sys.platform, "Install libvulkan1, and mesa-vulkan-drivers or your GPU maker's driver.")

if sys.platform == "darwin":
    os.environ["DYLD_FALLBACK_LIBRARY_PATH"] = macos_library_path(os.environ.get("DYLD_FALLBACK_LIBRARY_PATH", ""))
try:
    import vulkan as vk
except OSError:
    raise Unavailable(f"There is no Vulkan loader. {_INSTALL_DRIVER}") from None

__all__ = ["Device", "open_device", "vk"]

_VERSION = vk.VK_MAKE_VERSION(1, 1, 0)
_PORTABILITY = "VK_KHR_portability_enumeration"  # without it the loader hides MoltenVK
_FLOAT16_INT8, _STORAGE8 = "VK_KHR_shader_float16_int8", "VK_KHR_8bit_storage"
_FLOAT_CONTROLS, _DRIVER = "VK_KHR_shader_float_controls", "VK_KHR_driver_properties"
_WANTED_EXTENSIONS = (_FLOAT16_INT8, _STORAGE8, _FLOAT_CONTROLS, "VK_KHR_portability_subset")
_KINDS = {2: "discrete", 1: "integrated", 3: "virtual", 0: "other", 4: "cpu"}  # in the order of device numbers
_VENDORS = {
    0x1002: "AMD",
    0x1010: "Imagination",
    0x106B: "Apple",
    0x10DE: "NVIDIA",
    0x13B5: "Arm",
    0x1414: "Microsoft",
    0x14E4: "Broadcom",
    0x1AE0: "Google",
    0x5143: "Qualcomm",
    0x8086: "Intel",
    0x10005: "Mesa",
}


@dataclass(frozen=True)
class Device:
    instance: Any
    handle: Any
    queue_family: int
    memory_types: tuple[int, ...]  # the property flags of each
    info: TargetInfo


def open_device(index: int) -> Device:
    try:
        instance = _instance()
        found = sorted(vk.vkEnumeratePhysicalDevices(instance), key=_rank)
        if index >= len(found):
            raise Unavailable(f"Vulkan lists only {len(found)} device(s)." if found else _INSTALL_DRIVER)
        return _open(instance, found[index], index, len(found))
    except vk.VkError as error:
        raise Unavailable(f"No Vulkan driver would start ({type(error).__name__}). {_INSTALL_DRIVER}") from None


def _instance() -> Any:
    portable = any(each.extensionName == _PORTABILITY for each in vk.vkEnumerateInstanceExtensionProperties(None))
    application = vk.VkApplicationInfo(pApplicationName="gpudiag", apiVersion=_VERSION)
    request = vk.VkInstanceCreateInfo(
        flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
        pApplicationInfo=application,
        ppEnabledExtensionNames=[_PORTABILITY] if portable else None,
    )
    return vk.vkCreateInstance(request, None)


def _rank(physical: Any) -> int:
    return list(_KINDS).index(vk.vkGetPhysicalDeviceProperties(physical).deviceType)


def _chained(head: Any, links: list[tuple[Any, bool]]) -> Any:
    """Hangs the structures that the device knows on `head`. The others stay zero, and so offer nothing."""
    for link, known in links:
        if known:
            link.pNext, head.pNext = head.pNext, vk.ffi.addressof(link)
    return vk.ffi.addressof(head)


def _open(instance: Any, physical: Any, index: int, devices: int) -> Device:
    basics = vk.vkGetPhysicalDeviceProperties(physical)
    if basics.apiVersion < _VERSION:
        raise Unavailable(f"{basics.deviceName} offers only Vulkan 1.0, and 1.1 is needed. Update its driver.")
    extensions = sorted(each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(physical, None))
    core, storage16 = vk.VkPhysicalDeviceFeatures2(), vk.VkPhysicalDevice16BitStorageFeatures()
    narrow, storage8 = vk.VkPhysicalDeviceShaderFloat16Int8Features(), vk.VkPhysicalDevice8BitStorageFeatures()
    links = [(storage16, True), (narrow, _FLOAT16_INT8 in extensions), (storage8, _STORAGE8 in extensions)]
    vk.vkGetPhysicalDeviceFeatures2(physical, _chained(core, links))
    offered = {
        "fp64": core.features.shaderFloat64,
        "int16": core.features.shaderInt16,
        "float16": narrow.shaderFloat16,
        "int8": narrow.shaderInt8,
        "storage16": storage16.storageBuffer16BitAccess,
        "storage8": storage8.storageBuffer8BitAccess,
    }
    families = vk.vkGetPhysicalDeviceQueueFamilyProperties(physical)
    family = next((at for at, each in enumerate(families) if each.queueFlags & vk.VK_QUEUE_COMPUTE_BIT), None)
    if family is None:
        raise Unavailable(f"{basics.deviceName} cannot run compute shaders.")
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, queueCount=1, pQueuePriorities=[1.0])
    request = vk.VkDeviceCreateInfo(
        pNext=core,
        pQueueCreateInfos=[queue],
        ppEnabledExtensionNames=[name for name in _WANTED_EXTENSIONS if name in extensions],
    )
    memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
    return Device(
        instance,
        vk.vkCreateDevice(physical, request, None),
        family,
        tuple(memory.memoryTypes[at].propertyFlags for at in range(memory.memoryTypeCount)),
        _describe(physical, target_id("vulkan", index), devices, extensions, offered),
    )


def _describe(physical: Any, name: str, devices: int, extensions: list[str], offered: dict[str, int]) -> TargetInfo:
    head, subgroups = vk.VkPhysicalDeviceProperties2(), vk.VkPhysicalDeviceSubgroupProperties()
    controls, driver = vk.VkPhysicalDeviceFloatControlsProperties(), vk.VkPhysicalDeviceDriverProperties()
    links = [(subgroups, True), (controls, _FLOAT_CONTROLS in extensions), (driver, _DRIVER in extensions)]
    vk.vkGetPhysicalDeviceProperties2(physical, _chained(head, links))
    offered = offered | {feature: getattr(controls, field) for feature, field in FLOAT_CONTROL_FEATURES.items()}
    if subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
        offered |= {feature: subgroups.supportedOperations >> bit & 1 for bit, feature in enumerate(SUBGROUP_FEATURES)}
    basics, limits, version = head.properties, head.properties.limits, head.properties.apiVersion
    renderer = _text(basics.deviceName)
    release = f"{_text(driver.driverName)} {_text(driver.driverInfo)}".strip() or f"driver {basics.driverVersion:#x}"
    return TargetInfo(
        id=name,
        api="vulkan",
        renderer=renderer,
        vendor=_VENDORS.get(basics.vendorID, f"{basics.vendorID:04x}"),
        driver=f"Vulkan {version >> 22}.{version >> 12 & 0x3FF}.{version & 0xFFF} {release}",
        software=_KINDS[basics.deviceType] == "cpu" or is_software(renderer),
        dialect=vulkan_dialect([feature for feature, present in offered.items() if present]),
        devices=devices,
        limits={
            "texture_size": limits.maxImageDimension2D,
            "texture_3d_size": limits.maxImageDimension3D,
            "samplers": min(limits.maxPerStageDescriptorSamplers, limits.maxPerStageDescriptorSampledImages),
            "uniform_blocks": limits.maxPerStageDescriptorUniformBuffers,
            "uniform_block_bytes": limits.maxUniformBufferRange,
            "storage_buffers": limits.maxPerStageDescriptorStorageBuffers,
            "images": limits.maxPerStageDescriptorStorageImages,
            **{f"workgroups_{axis}": limits.maxComputeWorkGroupCount[at] for at, axis in enumerate("xyz")},
            **{f"workgroup_size_{axis}": limits.maxComputeWorkGroupSize[at] for at, axis in enumerate("xyz")},
            "workgroup_size": limits.maxComputeWorkGroupInvocations,
            "shared_bytes": limits.maxComputeSharedMemorySize,
            "storage_bytes": limits.maxStorageBufferRange,
            "push_constant_bytes": limits.maxPushConstantsSize,
            "subgroup_size": subgroups.subgroupSize,
        },
        extensions=tuple(extensions),
        details={
            "pci": f"{basics.vendorID:04x}:{basics.deviceID:04x}",
            "kind": _KINDS[basics.deviceType],
            "layers": ", ".join(each.layerName for each in vk.vkEnumerateDeviceLayerProperties(physical)) or "none",
        },
    )


def _text(characters: Any) -> str:
    return bytes(vk.ffi.string(characters)).decode(errors="replace")
