"""Quantised weights back to floats."""

import numpy as np

from gpudiag.checks.check import Check, Topic, shapes, snippet
from gpudiag.checks.kernel import shape_of
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.numerics import inputs
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math

_ZERO_POINT = -3


def _expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
    words = a.ideal.astype(np.uint32)
    signed_bytes = (words >> np.arange(0, 32, 8)).astype(np.uint8).view(np.int8)
    return m.mul(signed_bytes.astype(int) - _ZERO_POINT, b)


def _int8(setup: Setup) -> Plan:
    """Each byte of a word counts up from its own start, so 256 texels bring every value to every place."""
    (texels,) = shape_of(setup, "one dimension, in texels", 1)
    weights = (np.arange(texels)[:, None] + [0xFF, 0x80, 0x01, 0x7F]).astype(np.uint8)
    operands = {"a": np.repeat(weights.view("<u4"), 4, 1), "b": inputs.uniform(setup.rng, (texels, 4), 0.001, 0.1)}
    return probe(setup, "kernels/dequantise.glsl", operands, _expect, uniforms={"zero_point": _ZERO_POINT})


CHECKS = [
    Check(
        name="dequantise.int8",
        kind="kernel",
        build=_int8,
        axes={"int8_unpack": snippet("int8_unpack", "shifts"), "shape": shapes("256", quiet=True), "stage": STAGE},
        topic=Topic(
            "Quantised weights are unpacked wrongly",
            "Models with 8-bit weights produce nonsense.",
            key="quantised-weights-are-unpacked-wrongly",
        ),
        clause="GLSL 4.60, 5.9 and 8.8: shifts and bit fields are exact, and spread the sign of a signed integer.",
    ),
]
