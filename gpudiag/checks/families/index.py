"""Index arithmetic: whole numbers divided as floats and as integers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, Topic, snippet, workload
from gpudiag.checks.constructs import BOTH_STAGES
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import INEXACT_MOD
from gpudiag.layouts import Element
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.functions import Math

_DIVISOR = workload("memory", "uniform", "literal")
# 6 and 15 come from public reports. 41 and 47, times their rounded reciprocals, give less than 1.
_FLOAT_DIVISORS = (6, 15, 41, 47)
_INTEGER_DIVISORS = (7, 300, 41, 3672)


def _divided(
    setup: Setup,
    shader: str,
    a: Array,
    b: Array,
    answer: Callable[[Math, Bounds, Bounds], Bounds],
    output: Element,
) -> Plan:
    """A divisor that is not in memory is one vector: the first row of b."""
    if setup["divisor"] == "memory":
        plan = probe(setup, shader, {"a": a, "b": b}, answer, output=output)
    else:
        plan = probe(
            setup,
            shader,
            {"a": a},
            lambda m, a: answer(m, a, exactly(b[0])),
            output=output,
            uniforms={"divisors": b[0]},
            constants={"divisors": ", ".join(map(str, b[0]))},
        )
    return replace(plan, same_bounds_as=(setup.name, setup.seed, setup["divisor"], setup.axes.get("operation")))


def _multiples(setup: Setup) -> tuple[Array, Array]:
    if setup["divisor"] != "memory":
        b = np.array([_FLOAT_DIVISORS])
        return np.concatenate([np.arange(64)[:, None] + 0 * b, np.arange(65)[:, None] * b]), b
    factors = np.arange(65) if setup["operation"] == "mod" else np.array([1, 2, 3, 5, 7, 11, 64])
    divisors = np.arange(1, 1025)
    rows = np.concatenate([factors[:, None] * divisors, [2 * divisors - 1, 2 * divisors + 1]])
    return rows.reshape(-1, 4), np.broadcast_to(divisors, rows.shape).reshape(-1, 4)


def _whole(operation: str, m: Math, a: Bounds, b: Bounds) -> Bounds:
    """The quotient may be a little off, so at a multiple the answer may be off by one step."""
    quotient = a.ideal / b.ideal
    error = quotient * (3 * m.format.epsilon + m.precision.slack)
    rounding = np.ceil if operation == "ceil" else np.floor
    ideal, lo, hi = rounding(quotient), rounding(quotient - error), rounding(quotient + error)
    if operation == "mod":
        # It may also be computed as y * fract(x / y), which keeps the quotient's error.
        error *= 2 * b.ideal
        ideal, lo, hi = a.ideal - b.ideal * ideal, a.ideal - b.ideal * hi - error, a.ideal - b.ideal * lo + error
    return Bounds(ideal, lo, hi, (a.ideal < 0) | ~(b.ideal >= 1), (ideal, ideal))


def _float(setup: Setup) -> Plan:
    a, b = (values.astype(np.float32) for values in _multiples(setup))
    return _divided(setup, "probes/index_float.glsl", a, b, lambda m, a, b: _whole(setup["operation"], m, a, b), "f32")


def _integer(setup: Setup) -> Plan:
    def every_size() -> Array:
        shifts = setup.rng.integers(0, 31, (1024, 4))
        return np.asarray(np.maximum(setup.rng.integers(0, 1 << 31, shifts.shape) >> shifts, 1))

    def answer(m: Math, a: Bounds, b: Bounds) -> Bounds:
        results = np.where(np.arange(4) < 2, *np.divmod(a.ideal, b.ideal))
        return exactly(results).freed((a.ideal < 0) | (b.ideal <= 0))

    a = every_size()
    b = every_size() if setup["divisor"] == "memory" else np.broadcast_to(_INTEGER_DIVISORS, a.shape)
    # Multiples, and the numbers just under them, are where an approximate quotient shows.
    multiples = a - a % b
    a = np.concatenate([a, multiples, np.maximum(multiples - 1, 0)])
    return _divided(setup, "probes/index_integer.glsl", a.astype("i4"), np.tile(b, (3, 1)).astype("i4"), answer, "i32")


CHECKS = [
    Check(
        name="index.float",
        kind="probe",
        build=_float,
        axes={
            "divisor": _DIVISOR,
            "operation": workload("mod", "floor", "ceil"),
            "stage": STAGE,
            "whole_division": snippet("whole_division", "float"),
        },
        suite=[
            *({"operation": operation, **stage} for operation in ("mod", "floor", "ceil") for stage in BOTH_STAGES),
            *({"divisor": "uniform", **stage} for stage in BOTH_STAGES),
            {"divisor": "literal"},
        ],
        topic=INEXACT_MOD,
        clause="GLSL 4.60, 4.7.1 and 8.3: division may be 2.5 ULP off, and mod is x - y * floor(x / y).",
        reports=("R12", "R13", "R14"),
    ),
    Check(
        name="index.integer",
        kind="probe",
        build=_integer,
        axes={"divisor": _DIVISOR, "stage": STAGE},
        suite=[{"divisor": divisor, **stage} for divisor in ("memory", "literal") for stage in BOTH_STAGES],
        topic=Topic(
            "Integer division is wrong",
            "Kernels that turn a flat index into coordinates read the wrong element.",
            key="integer-division-is-wrong",
        ),
        clause="GLSL 4.60, 5.9: integer / and % are exact for operands that are not negative.",
    ),
]
