"""The GLSL of each API and version, and the features that a shader may ask of it with `#needs`."""

from collections.abc import Collection

from gpudiag.model.target import Dialect
from gpudiag.shader.glsl.version import Version

_COMPUTE = ("GL_ARB_compute_shader", "GL_ARB_shader_storage_buffer_object", "GL_ARB_shading_language_420pack")

# Feature: the GLSL version that has it, or else the extensions that bring it.
_DESKTOP_FEATURES = {
    "fragment": (330, ()),
    "float_targets": (330, ()),
    "compute": (430, _COMPUTE),
    "images": (420, ("GL_ARB_shader_image_load_store",)),
    "pack16": (420, ("GL_ARB_shading_language_packing",)),
    "pack8": (400, ("GL_ARB_shading_language_packing",)),
    "bit_functions": (400, ("GL_ARB_gpu_shader5",)),
    "integer_mix": (450, ("GL_EXT_shader_integer_mix",)),
    "precise": (400, ("GL_ARB_gpu_shader5",)),
    "fp64": (400, ()),
}
_ES_FEATURES = {
    "fragment": (300, ()),
    "mediump": (300, ()),
    "pack16": (300, ()),
    "compute": (310, ()),
    "images": (310, ()),
    "pack8": (310, ()),
    "bit_functions": (310, ()),
    "integer_mix": (310, ()),
    "precise": (320, ()),
}
# The extension that lets desktop OpenGL compile each version of GLSL ES.
_ES_ON_DESKTOP = {
    100: "GL_ARB_ES2_compatibility",
    300: "GL_ARB_ES3_compatibility",
    310: "GL_ARB_ES3_1_compatibility",
    320: "GL_ARB_ES3_2_compatibility",
}
_VULKAN_FEATURES = (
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


def gl_dialect(es: bool, version: int, extensions: tuple[str, ...]) -> Dialect:
    features: dict[str, tuple[str, ...]] = {}
    for name, (core, substitutes) in (_ES_FEATURES if es else _DESKTOP_FEATURES).items():
        if version >= core:
            features[name] = ()
        elif substitutes and set(substitutes) <= set(extensions):
            features[name] = substitutes
    if es and (version >= 320 or any(name.endswith("EXT_color_buffer_float") for name in extensions)):
        features["float_targets"] = ()
    return Dialect("es" if es else "desktop", version, tuple(features.items()))


def vulkan_dialect(offered: Collection[str]) -> Dialect:
    """The text of a shader never depends on the device, so one SPIR-V cache serves all."""
    optional = ((name, extensions) for name, extensions in OPTIONAL_FEATURES.items() if name in offered)
    return Dialect("vulkan", 450, (*((name, ()) for name in _VULKAN_FEATURES), _INTEGER_MIX, *optional))


def takes_version(dialect: Dialect, version: Version, extensions: Collection[str]) -> bool:
    """Whether it compiles a shader that has this #version of its own."""
    if dialect.language == "vulkan":
        return version.number >= 310
    if version.es and dialect.language == "desktop":
        return _ES_ON_DESKTOP.get(version.number) in extensions
    return version.es == (dialect.language == "es") and version.number <= dialect.version
