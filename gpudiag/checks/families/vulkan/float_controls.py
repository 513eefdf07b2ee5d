"""Execution modes that pin down what Vulkan otherwise leaves open. A device that offers one must keep to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpudiag.checks.check import Check, Topic, combinations, workload
from gpudiag.checks.families.vulkan.typed import typed_probe
from gpudiag.checks.plan import Plan, Setup
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.numerics.functions import Math
from gpudiag.shader.dialects import EXECUTION_MODES

_COUNT = 4096
_FORMATS = {"fp32": FP32, "fp16": FP16}
_DTYPES = {"fp32": "f4", "fp16": "f2"}
# Each is exact in float64 for the inputs below. None is like a - a or a * 0, which may be folded away in any mode.
_OPERATIONS: dict[str, Callable[[Array, Array], Any]] = {
    "add": np.add,
    "multiply": np.multiply,
    "narrow": lambda a, b: a,
    "less": np.less,
    "equal": np.equal,
    "isnan": lambda a, b: np.isnan(a),
}


def _plan(setup: Setup, mode: str, operands: list[Array], finish: Callable[[Array], Array]) -> Plan:
    kind, operation = setup["type"], setup["operation"]

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        value = finish(np.asarray(_OPERATIONS[operation](a.ideal, b.ideal), np.float64)).astype(np.float64)
        return Bounds(value, value, value, np.zeros(value.shape, bool), rounded_to=_FORMATS[kind])

    a, b = (values.astype("f4" if operation == "narrow" else _DTYPES[kind]) for values in operands)
    return typed_probe(
        setup,
        "float_controls",
        {"a": a, "b": b},
        expect,
        "f16" if kind == "fp16" else "f32",
        constants={"mode": mode},
        float_controls=(f"{EXECUTION_MODES[mode]}:{kind[2:]}",),
    )


def _rounding(setup: Setup) -> Plan:
    to = _FORMATS[setup["type"]]

    def rounded(exact: Array) -> Array:
        if setup["mode"] == "round_to_zero":
            return np.copysign(to.round_down(np.abs(exact)), exact)
        return exact.astype(_DTYPES[setup["type"]])

    return _plan(setup, setup["mode"], [inputs.binades(setup.rng, _COUNT, -3, 4) for _ in "ab"], rounded)


def _subnormals(setup: Setup) -> Plan:
    tiny, rng, flush = _FORMATS[setup["type"]].tiny, setup.rng, setup["mode"] == "denorm_flush"
    # Flushing is promised of results only, so there the operands are normal.
    a, b = rng.integers(16 if flush else 1, 32, (2, _COUNT)) * tiny / 16
    b = -b if setup["operation"] == "add" else 2.0 ** rng.integers(-4, 5, _COUNT)
    return _plan(setup, setup["mode"], [a, b], lambda exact: np.where(flush & (np.abs(exact) < tiny), 0.0, exact))


def _specials(setup: Setup) -> Plan:
    values = [*inputs.NON_FINITE, 0.0, -0.0, 1.0, -2.0]
    operands = [inputs.in_every_lane(each, 256) for each in inputs.crossed(values, values)]
    return _plan(setup, "nan_preserve", operands, lambda exact: exact)


_TYPE = workload(*_FORMATS)
_ROUNDING_AXES = {
    "mode": workload("round_to_even", "round_to_zero"),
    "operation": workload("add", "multiply", "narrow"),
    "type": _TYPE,
}
_CLAUSE = "Vulkan, Precision and Operation of SPIR-V Instructions, with SPV_KHR_float_controls: "

CHECKS = [
    Check(
        name="float_controls.rounding",
        kind="probe",
        build=_rounding,
        axes=_ROUNDING_AXES,
        suite=[
            axes for axes in combinations(_ROUNDING_AXES) if (axes["operation"], axes["type"]) != ("narrow", "fp32")
        ],
        topic=Topic(
            "The rounding mode that a shader asks for is ignored",
            "Engines that ask for round-to-even, so that their fp16 results match the CPU's, get other bits.",
            key="the-rounding-mode-that-a-shader-asks-for-is-ignored",
        ),
        clause=_CLAUSE + "under RoundingModeRTE or RTZ, correctly rounded results use that mode.",
    ),
    Check(
        name="float_controls.subnormals",
        kind="probe",
        build=_subnormals,
        axes={
            "mode": workload("denorm_preserve", "denorm_flush"),
            "operation": workload("add", "multiply"),
            "type": _TYPE,
        },
        topic=Topic(
            "The treatment of subnormals that a shader asks for is ignored",
            "Very small weights and scales turn to zero, or fail to, against the engine's wish.",
            key="the-treatment-of-subnormals-that-a-shader-asks-for-is-ignored",
        ),
        clause=_CLAUSE + "DenormPreserve keeps subnormals, and DenormFlushToZero flushes subnormal results.",
    ),
    Check(
        name="float_controls.specials",
        kind="probe",
        build=_specials,
        axes={"operation": workload(*(name for name in _OPERATIONS if name != "narrow")), "type": _TYPE},
        topic=Topic(
            "NaN and infinity are lost although the shader asks to keep them",
            "Masks of -Inf and checks for NaN fail even in engines that switch fast maths off.",
            key="nan-and-infinity-are-lost-although-the-shader-asks-to-keep-them",
        ),
        clause=_CLAUSE + "under SignedZeroInfNanPreserve, arithmetic and comparisons must not ignore NaN or infinity.",
    ),
]
