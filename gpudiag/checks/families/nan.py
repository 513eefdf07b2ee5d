"""NaN tests, and how a NaN arrives."""

import numpy as np

from gpudiag.checks.check import Check, Topic, snippet
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.numerics import inputs
from gpudiag.numerics.bounds import exactly

NAN_TEST = snippet(
    "nan_test", "builtin", switches={"builtin": "WEBGL2_ISNAN_CUSTOM=false", "bits": "WEBGL2_ISNAN_CUSTOM=true"}
)
MISSED_NAN = Topic("A NaN test misses NaN", "Code that guards against NaN with this test lets it through unnoticed.")


def _nan_test(setup: Setup) -> Plan:
    values = np.concatenate([inputs.specials(), inputs.binades(setup.rng, 39, -126, 128)])
    a = inputs.in_every_lane(values, 1024).reshape(-1, 4)
    return probe(
        setup, "probes/nan_test.glsl", {"a": a}, lambda m, a: exactly(np.isnan(a.ideal)).freed(a.free), output="u32"
    )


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
]
