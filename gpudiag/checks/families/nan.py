"""NaN tests, and how a NaN arrives."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, Topic, combinations, setting, snippet
from gpudiag.checks.plan import Plan, Reference, Setup, Tensor
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.profile import in_words, measuring, on_request
from gpudiag.checks.topics import LOST_NAN
from gpudiag.layouts import Dense, Element
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, exactly, where

NAN_TEST = snippet(
    "nan_test", "builtin", switches={"builtin": "WEBGL2_ISNAN_CUSTOM=false", "bits": "WEBGL2_ISNAN_CUSTOM=true"}
)
MISSED_NAN = Topic(
    "A NaN test misses NaN",
    "The test should give 1 for NaN, and code that guards against NaN with it lets one through unnoticed.",
    key="a-nan-test-misses-nan",
)

_ARRIVAL = {"via": setting("memory", "uniform", "bit_cast", "division"), "stage": STAGE}
_DELIVERED = inputs.in_every_lane(np.array([np.nan, np.inf, 0.5, -np.inf], np.float32), 20).reshape(-1, 4)


def _found(values: Bounds) -> Bounds:
    return exactly(np.isnan(values.ideal)).freed(values.free)


def _nan_test(setup: Setup) -> Plan:
    # Payloads, the sign bit and signalling NaNs, which a test on the bits can get wrong.
    other_nans = np.array([0xFFC00000, 0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF], np.uint32).view(np.float32)
    values = np.concatenate([inputs.specials(), other_nans, inputs.binades(setup.rng, 35, -126, 128)])
    a = inputs.in_every_lane(values, 1024).reshape(-1, 4)
    a[0] = np.nan, np.inf, 0.5, 0.0
    return probe(setup, "probes/nan_test.glsl", {"a": a}, lambda m, a: _found(a), output="u32")


def _delivery(setup: Setup, expect: Reference, read: str, output: Element) -> Plan:
    a = np.asarray(setup.inputs.get("a", _DELIVERED))
    uniforms = {"not_a_number": np.nan, "infinity": np.inf, "zero": 0.0}
    # The operand stays as bits, so that a cast that loses NaN shows only where it is the way under test.
    constants = {"read": read, "arguments": "LOAD(a_bits)"}
    shader = "probes/nan_arrival.glsl"
    plan = probe(setup, shader, {"a": a}, expect, output=output, uniforms=uniforms, constants=constants)
    floats = [Tensor("floats", Dense(a.shape), a)] if setup["via"] == "memory" else []
    # The shader can deliver only these four values, so nothing may try others.
    return replace(plan, tensors=[*floats, *plan.tensors], texelwise=False)


def _arrival(setup: Setup) -> Plan:
    if setup["via"] != "division":
        return _delivery(setup, lambda m, a: a, "bits", "f32")
    plan = _delivery(setup, lambda m, a: where(a.free, a, m.div(a.ideal * 2, 2.0)), "bits", "f32")
    return measuring(setup, plan, "NaN", _generated, on_request(setup.info, "nan_preserve_fp32", "optional"))


def _generated(tensors: Mapping[str, Array]) -> str:
    undefined, infinite = tensors["result"][0, :2]
    return f"0 / 0 gives {in_words(undefined)} and 1 / 0 gives {in_words(infinite)}"


def _arrival_test(setup: Setup) -> Plan:
    return _delivery(setup, lambda m, a: _found(a), "test", "u32")


CHECKS = [
    Check(
        name="nan.test",
        kind="probe",
        build=_nan_test,
        axes={"nan_test": NAN_TEST, "stage": STAGE},
        topic=MISSED_NAN,
        clause="GLSL 4.60, 4.7.1 and 8.3: NaNs need not be supported, and isnan is then always false.",
        reports=("R02", "R03"),
    ),
    Check(
        name="nan.arrival",
        kind="probe",
        build=_arrival,
        axes=_ARRIVAL,
        topic=LOST_NAN,
        clause="OpenGL 4.6, 2.3.4.1 and GLSL 4.60, 8.3: NaN and infinity passed in or cast from bits are unspecified.",
        reports=("R04",),
    ),
    Check(
        name="nan.arrival_test",
        kind="probe",
        build=_arrival_test,
        axes=_ARRIVAL | {"nan_test": NAN_TEST},
        # nan.test has the bit cast.
        suite=[row for row in combinations(_ARRIVAL) if row["via"] != "bit_cast"],
        topic=MISSED_NAN,
        clause="GLSL 4.60, 4.7.1 and 8.3: NaNs need not be supported, and isnan is then always false.",
        reports=("R04",),
    ),
]
