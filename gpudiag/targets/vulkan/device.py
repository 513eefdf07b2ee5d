"""Opens one Vulkan device with every feature that a check may need, and describes it."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from gpudiag.errors import Unavailable
from gpudiag.model.target import TargetInfo, is_software, target_id
from gpudiag.paths import macos_library_path
from gpudiag.shader.dialects import FLOAT_CONTROL_FEATURES, SUBGROUP_FEATURES, vulkan_dialect
from gpudiag.shader.spirv.capabilities import CAPABILITIES, matrix_name

_INSTALL = {"win32": "Install your GPU maker's driver.", "darwin": "Install vulkan-loader and molten-vk (Homebrew)."}
_INSTALL_DRIVER = _INSTALL.get(sys.platform, "Install libvulkan1, and mesa-vulkan-drivers or your GPU maker's driver.")

if sys.platform == "darwin":
    os.environ["DYLD_FALLBACK_LIBRARY_PATH"] = macos_library_path(os.environ.get("DYLD_FALLBACK_LIBRARY_PATH", ""))
try:
    import vulkan as vk
except OSError:
    raise Unavailable(f"There is no Vulkan loader. {_INSTALL_DRIVER}") from None

__all__ = ["Device", "open_device", "vk"]

_LEAST_VERSION, _NEWEST_VERSION = vk.VK_MAKE_VERSION(1, 1, 0), vk.VK_MAKE_VERSION(1, 3, 0)
_SPIRV_VERSIONS = {1: 13, 2: 15, 3: 16}  # by Vulkan's minor version
_PORTABILITY = "VK_KHR_portability_enumeration"  # without it the loader hides MoltenVK
_FLOAT_CONTROLS, _DRIVER = "VK_KHR_shader_float_controls", "VK_KHR_driver_properties"
_MATRICES = "VK_KHR_cooperative_matrix"
# Each structure of features that a module may need, with the extension that brings it to Vulkan 1.1.
_FEATURES = {
    "16BitStorageFeatures": "",
    "VariablePointersFeatures": "",
    "ShaderFloat16Int8Features": "VK_KHR_shader_float16_int8",
    "8BitStorageFeatures": "VK_KHR_8bit_storage",
    "ShaderAtomicInt64Features": "VK_KHR_shader_atomic_int64",
    "ShaderAtomicFloatFeaturesEXT": "VK_EXT_shader_atomic_float",
    "ShaderSubgroupExtendedTypesFeatures": "VK_KHR_shader_subgroup_extended_types",
    "ShaderIntegerDotProductFeatures": "VK_KHR_shader_integer_dot_product",
    "CooperativeMatrixFeaturesKHR": _MATRICES,
    "VulkanMemoryModelFeatures": "VK_KHR_vulkan_memory_model",
    "ScalarBlockLayoutFeatures": "VK_EXT_scalar_block_layout",
    "UniformBufferStandardLayoutFeatures": "VK_KHR_uniform_buffer_standard_layout",
    "ZeroInitializeWorkgroupMemoryFeatures": "VK_KHR_zero_initialize_workgroup_memory",
    "WorkgroupMemoryExplicitLayoutFeaturesKHR": "VK_KHR_workgroup_memory_explicit_layout",
    "Maintenance4Features": "VK_KHR_maintenance4",
}
_WANTED_EXTENSIONS = (
    *_FEATURES.values(),
    _FLOAT_CONTROLS,
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_portability_subset",
)
# What a shader may ask for with `#needs`, and the feature that offers it.
_NEEDS = {
    "fp64": "shaderFloat64",
    "int16": "shaderInt16",
    "float16": "shaderFloat16",
    "int8": "shaderInt8",
    "storage16": "storageBuffer16BitAccess",
    "storage8": "storageBuffer8BitAccess",
    **FLOAT_CONTROL_FEATURES,
    **{feature: f"subgroupOperation{bit}" for bit, feature in enumerate(SUBGROUP_FEATURES)},
}
_COMPONENTS = (
    "f16",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "u8",
    "u16",
    "u32",
    "u64",
)  # as VkComponentTypeKHR counts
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
    physical: Any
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
    application = vk.VkApplicationInfo(pApplicationName="gpudiag", apiVersion=_NEWEST_VERSION)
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
    if basics.apiVersion < _LEAST_VERSION:
        raise Unavailable(f"{basics.deviceName} offers only Vulkan 1.0, and 1.1 is needed. Update its driver.")
    extensions = sorted(each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(physical, None))
    core = vk.VkPhysicalDeviceFeatures2()
    further = [
        getattr(vk, f"VkPhysicalDevice{name}")() for name, needed in _FEATURES.items() if needed in ("", *extensions)
    ]
    # The device is made with these same structures, so all that it offers is enabled.
    vk.vkGetPhysicalDeviceFeatures2(physical, _chained(core, [(each, True) for each in further]))
    offered = _switched_on(core.features).union(*map(_switched_on, further))
    matrices = _matrices(instance, physical) if "cooperativeMatrix" in offered else []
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
        physical,
        vk.vkCreateDevice(physical, request, None),
        family,
        tuple(memory.memoryTypes[at].propertyFlags for at in range(memory.memoryTypeCount)),
        _describe(physical, target_id("vulkan", index), devices, extensions, offered, matrices),
    )


def _describe(
    physical: Any, name: str, devices: int, extensions: list[str], offered: set[str], matrices: list[str]
) -> TargetInfo:
    head, subgroups = vk.VkPhysicalDeviceProperties2(), vk.VkPhysicalDeviceSubgroupProperties()
    controls, driver = vk.VkPhysicalDeviceFloatControlsProperties(), vk.VkPhysicalDeviceDriverProperties()
    links = [(subgroups, True), (controls, _FLOAT_CONTROLS in extensions), (driver, _DRIVER in extensions)]
    vk.vkGetPhysicalDeviceProperties2(physical, _chained(head, links))
    modes = _switched_on(controls)
    offered = offered | modes | {mode.rstrip("123456").removesuffix("Float") for mode in modes}
    if subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
        offered |= {f"subgroupOperation{bit}" for bit in range(8) if subgroups.supportedOperations >> bit & 1}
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
        dialect=vulkan_dialect([need for need, feature in _NEEDS.items() if feature in offered]),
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
            "descriptor_sets": limits.maxBoundDescriptorSets,
            "storage_alignment": limits.minStorageBufferOffsetAlignment,
            "block_alignment": limits.minUniformBufferOffsetAlignment,
            "spirv_version": _SPIRV_VERSIONS[min(version, _NEWEST_VERSION) >> 12 & 0x3FF],
            "subgroup_size": subgroups.subgroupSize,
        },
        extensions=tuple(extensions),
        capabilities=(*(each.name for each in CAPABILITIES.values() if each.offered_by in ("", *offered)), *matrices),
        details={
            "pci": f"{basics.vendorID:04x}:{basics.deviceID:04x}",
            "kind": _KINDS[basics.deviceType],
            "layers": ", ".join(each.layerName for each in vk.vkEnumerateDeviceLayerProperties(physical)) or "none",
        },
    )


def _switched_on(structure: Any) -> set[str]:
    fields = (name for name, _ in vk.ffi.typeof(structure).fields if name not in ("sType", "pNext"))
    return {name for name in fields if getattr(structure, name)}


def _matrices(instance: Any, physical: Any) -> list[str]:
    names = set()
    for each in vk.vkGetInstanceProcAddr(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")(physical):
        shapes = ((0, each.MSize, each.KSize, each.AType), (1, each.KSize, each.NSize, each.BType))
        sums = ((2, each.MSize, each.NSize, kind) for kind in (each.CType, each.ResultType))
        known = (shape for shape in (*shapes, *sums) if shape[3] < len(_COMPONENTS))
        names |= {matrix_name(use, rows, columns, _COMPONENTS[kind]) for use, rows, columns, kind in known}
    return sorted(names)


def _text(characters: Any) -> str:
    return bytes(vk.ffi.string(characters)).decode(errors="replace")
