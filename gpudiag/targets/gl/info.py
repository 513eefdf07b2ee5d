"""What an OpenGL or OpenGL ES context says about itself."""

import re

from gpudiag.model.target import Api, Dialect, TargetInfo, is_software
from gpudiag.shader.dialects import gl_dialect
from gpudiag.targets.gl.calls import (
    RENDERER,
    SHADING_LANGUAGE_VERSION,
    VENDOR,
    VERSION,
    GlCalls,
)

# Each limit is the least of these queries.
_LIMITS = {
    "texture_size": (0x0D33,),
    "texture_3d_size": (0x8073,),
    "draw_buffers": (0x8824, 0x8CDF),
    "block_alignment": (0x8A34,),
    "samplers": (0x8872,),
    "uniform_blocks": (0x8A2D, 0x8A2F),
    "uniform_block_bytes": (0x8A30,),
}
_COMPUTE_LIMITS = {
    "workgroup_size": (0x90EB,),
    "shared_bytes": (0x8262,),
    "storage_bytes": (0x90DE,),
    "storage_buffers": (0x90DB, 0x90DC, 0x90DD),
    "storage_alignment": (0x90DF,),
    "images": (0x91BD, 0x8F38),
}
_AXIS_LIMITS = {"workgroups": 0x91BE, "workgroup_size": 0x91BF}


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
    major, minor = re.findall(r"(\d+)\.(\d+)", calls.string(SHADING_LANGUAGE_VERSION))[0]
    extensions = calls.extensions()
    dialect = gl_dialect(calls.es, int(major) * 100 + int(minor.ljust(2, "0")), extensions)
    renderer = calls.string(RENDERER)
    return TargetInfo(
        id=name,
        api=api,
        renderer=renderer,
        vendor=calls.string(VENDOR),
        driver=calls.string(VERSION),
        software=is_software(renderer),
        dialect=dialect,
        devices=devices,
        limits=_limits(calls, dialect),
        extensions=extensions,
        details=details,
    )
