"""What an OpenGL or OpenGL ES context says about itself."""

import re

from gpudiag.targets import gl_calls
from gpudiag.targets.gl_calls import GlCalls
from gpudiag.targets.target import Api, Dialect, TargetInfo, is_software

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
# Each limit is the least of these queries.
_LIMITS = {
    "texture_size": (0x0D33,),
    "texture_3d_size": (0x8073,),
    "samplers": (0x8872,),
    "uniform_blocks": (0x8A2D, 0x8A2F),
    "uniform_block_bytes": (0x8A30,),
}
_COMPUTE_LIMITS = {
    "workgroup_size": (0x90EB,),
    "shared_bytes": (0x8262,),
    "storage_bytes": (0x90DE,),
    "storage_buffers": (0x90DB, 0x90DC, 0x90DD),
    "images": (0x91BD, 0x8F38),
}
_AXIS_LIMITS = {"workgroups": 0x91BE, "workgroup_size": 0x91BF}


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


def _limits(calls: GlCalls, dialect: Dialect) -> dict[str, int]:
    queries = _LIMITS | (_COMPUTE_LIMITS if dialect.has("compute") else {})
    limits = {name: min(map(calls.integer, codes)) for name, codes in queries.items()}
    for name, code in _AXIS_LIMITS.items() if dialect.has("compute") else ():
        limits |= {f"{name}_{axis}": calls.indexed_integer(code, index) for index, axis in enumerate("xyz")}
    if calls.es:
        limits["mediump_bits"] = calls.mediump_bits()
    # A size of 2 GB or more does not fit the query's integer, and a query that the driver lacks gives 0.
    return {name: limit % 2**32 for name, limit in limits.items() if limit}


def describe(calls: GlCalls, name: str, api: Api, devices: int, details: dict[str, str]) -> TargetInfo:
    major, minor = re.findall(r"(\d+)\.(\d+)", calls.string(gl_calls.SHADING_LANGUAGE_VERSION))[0]
    extensions = calls.extensions()
    dialect = gl_dialect(calls.es, int(major) * 100 + int(minor.ljust(2, "0")), extensions)
    renderer = calls.string(gl_calls.RENDERER)
    return TargetInfo(
        id=name,
        api=api,
        renderer=renderer,
        vendor=calls.string(gl_calls.VENDOR),
        driver=calls.string(gl_calls.VERSION),
        software=is_software(renderer),
        dialect=dialect,
        devices=devices,
        limits=_limits(calls, dialect),
        extensions=extensions,
        details=details,
    )
