"""Bytes, as quantised weights use them."""

import numpy as np

from gpudiag.checks.check import Check, Topic, snippet, workload
from gpudiag.checks.families.vulkan.typed import typed_probe
from gpudiag.checks.plan import Plan, Setup
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math
from gpudiag.shader.assemble import require


def _signed_bytes(m: Math, a: Bounds) -> Array:
    return np.asarray(a.ideal.astype(np.int16) >> np.array([0, 8, 0, 8])).astype(np.int8)


def _unpack(setup: Setup) -> Plan:
    require(setup.info.dialect, "int8")
    every_pair = setup.rng.permutation(np.arange(-(1 << 15), 1 << 15, dtype=np.int16))
    return typed_probe(setup, "int8_unpack", {"a": np.repeat(every_pair, 2)}, _signed_bytes, "f32")


def _arithmetic(setup: Setup) -> Plan:
    require(setup.info.dialect, "int8")
    a, b = setup.rng.permutation(1 << 16).astype(np.uint16).view(np.int8).reshape(-1, 2).T
    if setup["operation"] == "widen":
        return typed_probe(setup, "int8_arithmetic", {"a": a, "b": b}, lambda m, a, b: a.ideal * b.ideal, "i32")
    return typed_probe(setup, "int8_arithmetic", {"a": a, "b": b}, lambda m, a, b: a.ideal % 16 - b.ideal // 16, "i8")


CHECKS = [
    Check(
        name="int8.unpack",
        kind="probe",
        build=_unpack,
        axes={"byte_unpack": snippet("byte_unpack", "narrow")},
        topic=Topic(
            "Bytes unpacked from a 16-bit value are wrong",
            "Models with 8-bit weights produce gibberish.",
            key="bytes-unpacked-from-a-16-bit-value-are-wrong",
        ),
        clause="GL_EXT_shader_explicit_arithmetic_types: unpack8 gives the least significant byte first.",
        reports=("R30",),
    ),
    Check(
        name="int8.arithmetic",
        kind="probe",
        build=_arithmetic,
        axes={"operation": workload("widen", "nibbles")},
        topic=Topic(
            "8-bit integers are loaded or computed wrongly",
            "Quantised models get wrong weights.",
            key="8-bit-integers-are-loaded-or-computed-wrongly",
        ),
        clause="GL_EXT_shader_8bit_storage and GL_EXT_shader_explicit_arithmetic_types: integer arithmetic is exact.",
    ),
]
