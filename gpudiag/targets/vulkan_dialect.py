"""The GLSL of Vulkan targets. The text of a shader never depends on the device, so one SPIR-V cache serves all."""

from collections.abc import Collection

from gpudiag.targets.target import Dialect

_ALWAYS = (
    "compute",
    "images",
    "mediump",
    "pack16",
    "pack8",
    "bit_functions",
    "precise",
    "specialization_constants",
)
_INTEGER_MIX = ("integer_mix", ("GL_EXT_shader_integer_mix",))

# In the order of their bits in VkSubgroupFeatureFlags.
SUBGROUP_FEATURES = tuple(f"subgroup_{kind}" for kind in ("basic", "vote", "arithmetic", "ballot", "shuffle"))
EXECUTION_MODES = {
    "denorm_preserve": "DenormPreserve",
    "denorm_flush": "DenormFlushToZero",
    "nan_preserve": "SignedZeroInfNanPreserve",
    "round_to_even": "RoundingModeRTE",
    "round_to_zero": "RoundingModeRTZ",
}
# Feature: the property of VkPhysicalDeviceFloatControlsProperties that offers it.
FLOAT_CONTROL_FEATURES = {
    f"{feature}_fp{bits}": f"shader{mode}Float{bits}" for feature, mode in EXECUTION_MODES.items() for bits in (16, 32)
}
OPTIONAL_FEATURES: dict[str, tuple[str, ...]] = {
    "fp64": (),
    "storage8": ("GL_EXT_shader_8bit_storage",),
    "storage16": ("GL_EXT_shader_16bit_storage",),
    **{kind: (f"GL_EXT_shader_explicit_arithmetic_types_{kind}",) for kind in ("float16", "int8", "int16")},
    **{feature: (f"GL_KHR_shader_{feature}",) for feature in SUBGROUP_FEATURES},
    **dict.fromkeys(FLOAT_CONTROL_FEATURES, ()),
}


def vulkan_dialect(offered: Collection[str]) -> Dialect:
    optional = ((name, extensions) for name, extensions in OPTIONAL_FEATURES.items() if name in offered)
    return Dialect("vulkan", 450, (*((name, ()) for name in _ALWAYS), _INTEGER_MIX, *optional))
