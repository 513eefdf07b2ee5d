"""Arithmetic on an infinity that the shader has made itself."""

from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, workload
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import LOST_NAN
from gpudiag.errors import Unsupported
from gpudiag.numerics import inputs
from gpudiag.numerics.bounds import Bounds, exactly, where
from gpudiag.numerics.functions import Math

_OPERATIONS = 14  # the cases of the shader's switch
_TEXELS_EACH = 4


def _arithmetic(setup: Setup) -> Plan:
    if setup["made_by"] == "literal" and setup.info.dialect.language != "es":
        raise Unsupported("Only GLSL ES says that a literal past the range is infinite.")

    if setup["made_by"] == "bits" and setup.info.dialect.language != "desktop":
        raise Unsupported("Only desktop GLSL says that the bits of an infinity, cast to a float, are one.")

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        given = exactly(np.full(a.shape, np.inf))
        infinite = {
            "division": m.div(m.abs(a), 0.0),
            "literal": replace(given, free=np.zeros(a.shape, bool)),
            "bits": m.from_bits(given),
        }[setup["made_by"]]
        negative, unsure = m.neg(infinite), m.load(infinite).free
        results = [
            infinite,
            m.add(infinite, a),
            m.sub(a, infinite),
            m.mul(infinite, a),
            # A compiler may divide by the product of the two divisors, whose zero has no certain sign.
            m.div(infinite, a).freed((a.ideal < 0) & (setup["made_by"] == "division")),
            m.min(infinite, a),
            m.max(negative, a),
            m.clamp(a, negative, infinite),
            m.abs(negative),
            m.less(a, infinite),
            m.less(negative, a),
            m.equal(a, infinite),
            exactly(np.arange(4) % 2 == 0).broadcast_to(a.shape).freed(unsure),
            exactly(np.ones(a.shape)).freed(unsure),
        ]
        chosen = results[-1]
        for operation, result in enumerate(results):
            chosen = where(b.ideal[:, :1] == operation, result, chosen)
        return chosen.freed(~np.isfinite(a.ideal))

    b = np.arange(_OPERATIONS, dtype=np.int32).repeat(4 * _TEXELS_EACH).reshape(-1, 4)
    a = inputs.binades(setup.rng, b.size, -8, 8).reshape(b.shape)
    a[::_TEXELS_EACH] = 1, 2, -1, 0.5
    return probe(
        setup, "probes/infinity_arithmetic.glsl", {"a": a, "b": b}, expect, uniforms={"zero": 0.0, "bits": 0x7F800000}
    )


CHECKS = [
    Check(
        name="infinity.arithmetic",
        kind="probe",
        build=_arithmetic,
        axes={"made_by": workload("division", "literal", "bits"), "stage": STAGE},
        topic=LOST_NAN,
        clause="GLSL 4.60, 4.7.1 and GLSL ES 3.00, 4.1.4 and 4.5.1: highp infinities arise and act as in IEEE 754.",
    )
]
