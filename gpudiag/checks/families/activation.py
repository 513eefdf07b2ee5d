"""Activation functions, whose exponentials overflow on inputs that real models produce."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from gpudiag.checks.check import Check, Topic, shapes, snippet, workload
from gpudiag.checks.kernel import shape_of
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import TANH_OVERFLOW
from gpudiag.numerics import inputs
from gpudiag.numerics.bounds import Bounds, either, stack
from gpudiag.numerics.functions import Math

# Those of the field reports. 45, 100 and -1000 tell a tanh made of exp(2x) from one made of exp(x).
_REPORTED = {"ordinary": (-3.0, 0.0, 1.0, 0.5), "large": (20.625, -13.24, 45.0, 100.0, -1000.0, 20.0, 1000.0, -45.0)}

_WRONG = Topic(
    "Activation functions go wrong",
    "Layers that use GELU, tanh or sigmoid give wrong results.",
    key="activation-functions-go-wrong",
)


def _tanh(setup: Setup, m: Math, x: Bounds) -> Bounds:
    if setup["tanh"] == "negative_exp":
        decay = m.exp(m.mul(-2.0, m.abs(x)))
        return m.mul(m.stepwise(np.sign, x), m.div(m.sub(1.0, decay), m.add(1.0, decay)))
    return m.call("tanh", m.clamp(x, -15.0, 15.0) if setup["tanh"] == "clamped" else x)


def _gelu(setup: Setup, m: Math, x: Bounds) -> Bounds:
    # The extra roundings cover the other ways to group the polynomial.
    cubic = m.sum(stack([x, m.mul(m.mul(m.mul(0.044715, x), x), x)]), -1, extra_roundings=3)
    half, tanh = m.mul(0.5, x), _tanh(setup, m, m.mul(math.sqrt(2 / math.pi), cubic))
    gelu = either(m.mul(half, m.add(1.0, tanh)), m.fma(half, tanh, half))
    # Far below zero, what is left of 1 + tanh is multiplied by x.
    return gelu.needing(0.0, 1e-6 * np.abs(x.ideal) / 13, where=x.ideal <= -13)


def _sigmoid(setup: Setup, m: Math, x: Bounds) -> Bounds:
    return m.div(1.0, m.add(1.0, m.exp(m.neg(m.max(x, -80.0) if setup["sigmoid"] == "clamped" else x))))


def _activation(name: str, reference: Callable[[Setup, Math, Bounds], Bounds], setup: Setup) -> Plan:
    (texels,) = shape_of(setup, "one dimension, in texels", 1)
    if setup["region"] == "ordinary":
        values = inputs.uniform(setup.rng, (texels, 4), -5, 5)
    else:
        values = inputs.binades(setup.rng, 4 * texels, 2, 12).reshape(texels, 4)
    reported = _REPORTED[setup["region"]]
    values.flat[: len(reported)] = reported
    shader = "kernels/activation.glsl"
    return probe(setup, shader, {"a": values}, lambda m, a: reference(setup, m, a), constants={"function": name})


CHECKS = [
    Check(
        name=f"activation.{name}",
        kind="kernel",
        build=partial(_activation, name, reference),
        axes={
            step: snippet(step, default),
            "region": workload(*_REPORTED),
            "shape": shapes("64", quiet=True),
            "stage": STAGE,
        },
        topic=lambda choices: TANH_OVERFLOW if "tanh" in choices and choices["region"] == "large" else _WRONG,
        clause="GLSL 4.60, 4.7.1 and 8.1: tanh is defined by exp, and nothing is promised once that overflows.",
        reports=reports,
    )
    for name, reference, step, default, reports in (
        ("tanh", _tanh, "tanh", "builtin", ("R06", "R08")),
        ("gelu", _gelu, "tanh", "builtin", ("R06", "R07")),
        ("sigmoid", _sigmoid, "sigmoid", "plain", ()),
    )
]
