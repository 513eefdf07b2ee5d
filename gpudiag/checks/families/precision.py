"""Narrow floats and tiny ones: mediump, narrowing to fp16, and subnormals."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, setting, workload
from gpudiag.checks.constructs import BOTH_STAGES
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.profile import measuring, on_request
from gpudiag.checks.topics import HALF_ROUNDING, LOW_PRECISION, SUBNORMALS
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import Bounds, stack
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.numerics.functions import Math


def between_halves(setup: Setup) -> Array:
    """1,024 values that fp16 has to round, none of them a tie, and some that overflow it."""
    values = (inputs.binades(setup.rng, 1024, -13, 15).view(np.uint32) | np.uint32(1)).view(np.float32)
    values[:8] = 1.000732421875, 70000, -1.000732421875, -70000, 65519, 65521, 1e10, 0.1
    return values.reshape(-1, 4)


def nearest_half(values: Bounds) -> Bounds:
    nearest = values.ideal.astype(np.float16).astype(np.float64)
    return replace(rounded(values, FP16), ideal=nearest).needing(nearest)


def _product(setup: Setup) -> Plan:
    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        narrow = m.at(setup.mediump if setup["precision"] == "mediump" else FP32)
        product = narrow.max(narrow.mul(a, b), b)
        return product.needing(product.ideal, abs(product.ideal) * 1e-5)

    # The first 24 products count fraction bits, and the next 40 find the largest exponent.
    a = np.concatenate([1 + 2.0 ** -np.arange(24), 2.0 ** np.arange(40), [300, 3.3, 2.4, 1.1]]).astype(np.float32)
    b = np.concatenate([np.ones(64, np.float32), a[64:]])
    plan = probe(setup, "probes/precision_product.glsl", {"a": a.reshape(-1, 4), "b": b.reshape(-1, 4)}, expect)
    if setup["precision"] != "mediump":
        return plan
    bits = setup.info.limits.get("mediump_bits")
    return measuring(setup, plan, "mediump", _real_mediump, f"{bits} fraction bits" if bits else "fp16 or better")


def _real_mediump(tensors: Mapping[str, Array]) -> str:
    exact = (tensors["result"] == tensors["a"]).ravel()
    bits, wide = int(exact[1:24].sum()), exact[24:64].all()
    if (bits, wide) == (FP32.fraction_bits, True):
        return "fp32"
    reach = "fp32's range" if wide else f"values under {2 ** int(exact[24:64].sum()):,}"
    return f"{'fp16: ' if bits == FP16.fraction_bits and not wide else ''}{bits} fraction bits, {reach}"


def _half_round_trip(setup: Setup) -> Plan:
    def expect(m: Math, a: Bounds) -> Bounds:
        # In GLSL ES both functions work at mediump, whose range ends before fp16's.
        return nearest_half(a).freed(abs(a.ideal) > setup.mediump.largest)

    return probe(setup, "probes/precision_half_round_trip.glsl", {"a": between_halves(setup)}, expect)


def _subnormal(setup: Setup) -> Plan:
    halves = setup["type"] != "float"
    tiny = (FP16 if halves else FP32).tiny
    a = np.array([[tiny / 4, tiny / 4, tiny / 2, tiny / 2], [tiny, tiny * 1.5, tiny / 1024, tiny / 2]])
    b = np.array([[2 / tiny, tiny / 4, 0, 0], [0.25, -tiny, 0, tiny / 4]])

    def stored(values: Array) -> Array:
        return values.astype(np.float16).view(np.uint16).astype(np.uint32) if halves else values.astype(np.float32)

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        x, y = (each.ideal.astype(np.uint16).view(np.float16) if halves else each.ideal for each in (a, b))
        n = m.at(FP16) if halves else m
        lanes = [n.mul(x, y), n.add(x, y), n.less(y, x), n.div(1.0, n.max(x, y))]
        result = stack([values[:, lane] for lane, values in enumerate(lanes)])
        return result.needing(result.ideal, abs(result.ideal) * 2.0**-8)

    operands, constants = {"a": stored(a), "b": stored(b)}, {"operand": "uvec4" if halves else "vec4"}
    plan = probe(setup, "probes/precision_subnormal.glsl", operands, expect, constants=constants)
    if setup["type"] == "packed_half":
        return plan
    width = "fp16" if halves else "fp32"
    advertised = on_request(setup.info, f"denorm_preserve_{width}", "may be flushed")
    # llvmpipe flushes them in one stage and keeps them in the other.
    name = f"Subnormals in {width}, {setup['stage']} shaders"
    return measuring(setup, plan, name, _flushing, advertised, each_stage=True)


def _flushing(tensors: Mapping[str, Array]) -> str:
    operands_kept, results_kept = tensors["result"].view(np.uint32)[:, 0] != 0
    if operands_kept == results_kept:
        return "kept" if operands_kept else "flushed to zero"
    return f"flushed to zero as {'results' if operands_kept else 'operands'} only"


CHECKS = [
    Check(
        name="precision.product",
        kind="probe",
        build=_product,
        axes={"precision": setting("mediump", "highp"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=LOW_PRECISION,
        clause="GLSL ES 3.20, 4.7.1: mediump needs only a relative precision of 2^-10, and a range of 2^14.",
        reports=("R15",),
    ),
    Check(
        name="precision.half_round_trip",
        kind="probe",
        build=_half_round_trip,
        axes={"between": setting("nothing", "xor"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=HALF_ROUNDING,
        clause="GLSL 4.60, 4.7.1 and 8.4: packHalf2x16 has no set rounding, and values may keep more precision.",
        reports=("R17",),
    ),
    Check(
        name="precision.subnormal",
        kind="probe",
        build=_subnormal,
        axes={"stage": STAGE, "type": workload("float", "packed_half", "float16")},
        suite=[
            *({"type": kind, **stage} for kind in ("float", "packed_half") for stage in BOTH_STAGES),
            {"type": "float16", "stage": "compute"},
        ],
        topic=SUBNORMALS,
        clause="GLSL 4.60, 4.7.1: any subnormal operand or result may become zero.",
        reports=("R19",),
    ),
]
