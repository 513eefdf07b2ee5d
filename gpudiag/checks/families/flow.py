"""Loops, branches, calls and arrays."""

from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, Topic, setting, workload
from gpudiag.checks.constructs import BOTH_STAGES, construct, small_floats, unrounded
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import MISCOMPILED
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math

_CUT_SHORT = Topic(
    "Long loops stop early",
    "A sum over many elements in one invocation silently leaves the last ones out.",
    key="long-loops-stop-early",
)
_SURELY_NOT_LONG = 4096
_PRIMES = np.array([2, 3, 5, 7, 11, 13, 17, 19, 23, 29])


def _digits(setup: Setup) -> dict[str, Array]:
    return {"a": setup.rng.integers(0, 10, (256, 4), np.int32)}


def _looped(a: Array) -> Array:
    x, y, z, w = a.T[:, :, None]
    i = np.arange(10)
    return np.stack(
        [
            (i * ((i < x) & (i != y) & (i <= z))).sum(1),
            np.maximum(y - 2 * i, 0).sum(1),
            3 * np.maximum(np.ceil(z[:, 0] / 3), 1),
            (x * (i < w) * np.minimum(i + 1, 3)).sum(1),
        ],
        -1,
    )


def _branched(a: Array) -> Array:
    x, y, z, w = a.T
    switched = np.choose(y.astype(int) & 3, [11, 10, 0, w])
    chosen = np.where(z > 4, np.where(w > 4, x, y), w)
    return np.stack([np.select([x > y, x > w], [z, -z]), switched, chosen, np.sign(z - w)], -1)


def _calls(a: Array) -> Array:
    x, y, z, w = (a > 4).T
    return np.stack([x, ~y, z, x + 2 + 4 * (z | w)], -1)


def _cells(a: Array) -> Array:
    x, y, z, w = a.T
    return np.stack([*(np.where(at == x, -1, at * w) for at in (y, z, 9 - x)), _PRIMES[w.astype(int)]], -1)


def _amounts(setup: Setup) -> dict[str, Array]:
    a = small_floats(setup)
    a[0] = 1, 2, 3, 4
    return {"a": a}


def _scalar_sum(setup: Setup) -> Plan:
    a = small_floats(setup)
    a[0] = 0
    columns = 8  # of the square texture that holds 64 texels
    x = np.arange(len(a))[:, None] % columns + 0.5
    shader, constants = "probes/flow_scalar_sum.glsl", {"columns": f"{columns}u"}
    plan = probe(setup, shader, {"a": a}, lambda m, a: unrounded(m, a.ideal + 4 * x), constants=constants)
    return replace(plan, texelwise=False)


def _long_loop(setup: Setup) -> Plan:
    rows, columns = setup.sizes("turns")

    def expect(m: Math, a: Bounds) -> Bounds:
        return unrounded(m, a.ideal * rows * columns).freed(rows * columns > _SURELY_NOT_LONG)

    a = np.array([[1, 2, 3, 4]], np.float32)
    plan = probe(setup, "probes/flow_long_loop.glsl", {"a": a}, expect, uniforms={"turns": (rows, columns)})
    return replace(plan, texelwise=False)


CHECKS = [
    construct("flow.loop", _digits, _looped, "6.3 and 6.4: for, while, do, break and continue", output="i32"),
    construct("flow.branch", _digits, _branched, "6.2 and 6.4: if, switch and return", output="i32"),
    construct(
        "flow.array",
        _digits,
        _cells,
        "4.1.9: arrays take any integer expression as an index",
        output="i32",
        cures={"store": setting("indexed", "in_a_loop")},
    ),
    construct(
        "flow.short_circuit",
        _digits,
        _calls,
        "5.9: &&, || and ?: evaluate only the operands that they need",
        output="i32",
        cures={"logic": setting("operators", "conditional")},
        reports=("R27",),
    ),
    construct(
        "flow.inout",
        _amounts,
        lambda a: a * [1, 1, 1, 1.5],
        "6.1.1: out and inout parameters are copied back to the caller",
        reports=("R25",),
    ),
    Check(
        name="flow.scalar_sum",
        kind="probe",
        build=_scalar_sum,
        axes={"scalar": setting("bare", "widened"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=MISCOMPILED,
        clause="GLSL 4.60, 5.9: a scalar operand applies to each component of a vector.",
        reports=("R26",),
    ),
    Check(
        name="flow.long_loop",
        kind="probe",
        build=_long_loop,
        axes={"stage": STAGE, "turns": workload("32x32", "300x300")},
        topic=_CUT_SHORT,
        clause="GLSL 4.60, 6.3: what very long loops do depends on the platform.",
    ),
]
