"""Inputs for which GLSL promises nothing, but which models pass all the same."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, setting, workload
from gpudiag.checks.constructs import BOTH_STAGES
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.profile import measuring
from gpudiag.checks.topics import LARGE_ANGLES, UNDEFINED_INPUTS
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, exactly

POWER = setting("pow", "product")
_USABLE_ERROR = 2.0**-11


def _pow(setup: Setup) -> Plan:
    a = -inputs.binades(setup.rng, 64, -4, 5, signed=False).reshape(-1, 4)
    a[0] = -2, -1, -1, -2
    a[-1] *= -1  # a control, for which the specification does bound the result
    exponents = np.array([2.0, 3.0, 2.0, 3.0])
    shader = "probes/domain_pow.glsl"
    return probe(setup, shader, {"a": a}, lambda m, a: m.pow(a, exponents), uniforms={"exponents": exponents})


def _log(setup: Setup) -> Plan:
    a = np.array([[-1, 0, 1, -0.5], [0, -1e30, -1e-30, 1]], np.float32)
    uniforms = {"not_a_number": np.nan, "infinity": np.inf}
    return probe(setup, "probes/domain_log.glsl", {"a": a}, lambda m, a: m.call("log", a), uniforms=uniforms)


def _remainder(setup: Setup) -> Plan:
    def expect(m: object, a: Bounds, b: Bounds) -> Bounds:
        return exactly(np.fmod(a.ideal, b.ideal)).freed((a.ideal < 0) | (b.ideal <= 0))

    operands = {"a": np.array([[-1, -5, -1, 5]], np.int32), "b": np.array([[768, 768, 3, 3]], np.int32)}
    return probe(setup, "probes/domain_remainder.glsl", operands, expect, output="i32")


def _sin(setup: Setup) -> Plan:
    largest = int(setup["up_to"])
    a = inputs.binades(setup.rng, 1024, 1, largest.bit_length() - 1)
    a[:4] = 792, 1e4, 1e5, min(1e7, largest)
    plan = probe(setup, "probes/domain_sin.glsl", {"a": a.reshape(-1, 4)}, lambda m, a: m.call("sin", a))
    plan = replace(plan, same_bounds_as=(setup.name, setup.seed, largest))
    if largest < 1e7 or setup["reduction"] != "none":
        return plan
    advertised = "within 2^-11 up to pi" if setup.info.api == "vulkan" else "no bound"
    return measuring(setup, plan, "Usable range of sin", _usable_range, advertised)


def _usable_range(tensors: Mapping[str, Array]) -> str:
    angles = tensors["a"].astype(np.float64)
    wrong = abs(angles[~(abs(tensors["result"] - np.sin(angles)) <= _USABLE_ERROR)])
    if not wrong.size:
        return f"within 2^-11 up to {2 ** np.ceil(np.log2(abs(angles).max())):,.0f}, the largest angle tried"
    return f"within 2^-11 up to {2 ** np.floor(np.log2(wrong.min())):,.0f}"


CHECKS = [
    Check(
        name="domain.pow",
        kind="probe",
        build=_pow,
        axes={"exponent": workload("uniform", "literal"), "power": POWER, "stage": STAGE},
        suite=[{"exponent": exponent, **stage} for exponent in ("uniform", "literal") for stage in BOTH_STAGES],
        topic=UNDEFINED_INPUTS,
        clause="GLSL 4.60, 8.2: pow is undefined for a negative base.",
        reports=("R09",),
    ),
    Check(
        name="domain.log",
        kind="probe",
        build=_log,
        axes={"log_guard": setting("none", "select"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=UNDEFINED_INPUTS,
        clause="GLSL 4.60, 8.2: log is undefined for zero and negative numbers.",
        reports=("R10",),
    ),
    Check(
        name="domain.remainder",
        kind="probe",
        build=_remainder,
        axes={"remainder": setting("operator", "subtraction"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=UNDEFINED_INPUTS,
        clause="GLSL 4.60, 5.9: % is undefined if an operand is negative.",
        reports=("R11",),
    ),
    Check(
        name="domain.sin",
        kind="probe",
        build=_sin,
        axes={"reduction": setting("none", "in_parts"), "stage": STAGE, "up_to": workload("131072", "16777216")},
        suite=[{"up_to": angle, **stage} for angle in ("131072", "16777216") for stage in BOTH_STAGES],
        topic=LARGE_ANGLES,
        clause="GLSL 4.60, 4.7.1 sets no bound for sin. Vulkan's holds only between -pi and pi.",
        reports=("R20",),
    ),
]
