"""SPIR-V's capabilities, and what a Vulkan device has to offer for each."""

from typing import NamedTuple


class Capability(NamedTuple):
    name: str
    offered_by: str = ""  # a Vulkan feature or property; nothing if all offer it


_SUBGROUPS = ("Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative", "Clustered", "Quad")
_FLOAT_CONTROLS = (
    "DenormPreserve",
    "DenormFlushToZero",
    "SignedZeroInfNanPreserve",
    "RoundingModeRTE",
    "RoundingModeRTZ",
)
_ARRAYS = ("UniformBuffer", "SampledImage", "StorageBuffer", "StorageImage")
_DOT_PRODUCTS = ("InputAll", "Input4x8Bit", "Input4x8BitPacked", "")
CAPABILITIES = {
    0: Capability("Matrix"),
    1: Capability("Shader"),
    9: Capability("Float16", "shaderFloat16"),
    10: Capability("Float64", "shaderFloat64"),
    11: Capability("Int64", "shaderInt64"),
    12: Capability("Int64Atomics", "shaderBufferInt64Atomics"),
    22: Capability("Int16", "shaderInt16"),
    25: Capability("ImageGatherExtended", "shaderImageGatherExtended"),
    **{
        28 + at: Capability(f"{of}ArrayDynamicIndexing", f"shader{of}ArrayDynamicIndexing")
        for at, of in enumerate(_ARRAYS)
    },
    39: Capability("Int8", "shaderInt8"),
    49: Capability("StorageImageExtendedFormats"),
    50: Capability("ImageQuery"),
    55: Capability("StorageImageReadWithoutFormat", "shaderStorageImageReadWithoutFormat"),
    56: Capability("StorageImageWriteWithoutFormat", "shaderStorageImageWriteWithoutFormat"),
    61: Capability("GroupNonUniform", "subgroupOperation0"),
    **{61 + bit: Capability(f"GroupNonUniform{of}", f"subgroupOperation{bit}") for bit, of in enumerate(_SUBGROUPS, 1)},
    4428: Capability("WorkgroupMemoryExplicitLayoutKHR", "workgroupMemoryExplicitLayout"),
    4429: Capability("WorkgroupMemoryExplicitLayout8BitAccessKHR", "workgroupMemoryExplicitLayout8BitAccess"),
    4430: Capability("WorkgroupMemoryExplicitLayout16BitAccessKHR", "workgroupMemoryExplicitLayout16BitAccess"),
    4433: Capability("StorageBuffer16BitAccess", "storageBuffer16BitAccess"),
    4434: Capability("UniformAndStorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"),
    4435: Capability("StoragePushConstant16", "storagePushConstant16"),
    4441: Capability("VariablePointersStorageBuffer", "variablePointersStorageBuffer"),
    4442: Capability("VariablePointers", "variablePointers"),
    4448: Capability("StorageBuffer8BitAccess", "storageBuffer8BitAccess"),
    4449: Capability("UniformAndStorageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"),
    4450: Capability("StoragePushConstant8", "storagePushConstant8"),
    **{4464 + at: Capability(mode, f"shader{mode}") for at, mode in enumerate(_FLOAT_CONTROLS)},
    5345: Capability("VulkanMemoryModel", "vulkanMemoryModel"),
    5346: Capability("VulkanMemoryModelDeviceScope", "vulkanMemoryModelDeviceScope"),
    **{6016 + at: Capability(f"DotProduct{of}", "shaderIntegerDotProduct") for at, of in enumerate(_DOT_PRODUCTS)},
    6022: Capability("CooperativeMatrixKHR", "cooperativeMatrix"),
    6033: Capability("AtomicFloat32AddEXT", "shaderBufferFloat32AtomicAdd"),
}
# Those that gpudiag does not enable on any device.
_OTHERS = {
    5055: "ShaderClockKHR",
    5116: "BFloat16TypeKHR",
    5302: "RuntimeDescriptorArray",
    5347: "PhysicalStorageBufferAddresses",
    5357: "CooperativeMatrixNV",
    6026: "GroupNonUniformRotateKHR",
}


def capability_name(number: int) -> str:
    return CAPABILITIES[number].name if number in CAPABILITIES else _OTHERS.get(number, f"number {number}")


def matrix_name(use: int, rows: int, columns: int, scalar: str) -> str:
    """A cooperative matrix, as `TargetInfo.capabilities` lists it."""
    return f"{rows}x{columns} {scalar} cooperative matrix {'ABC'[use]}"
