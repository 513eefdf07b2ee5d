"""What a compiler does to float expressions: regrouping, fusing, and working out literals by itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Check, Topic, setting, snippet
from gpudiag.checks.constructs import BOTH_STAGES
from gpudiag.checks.families.domain import POWER
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.profile import measuring
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, either, exactly, stack, where
from gpudiag.numerics.functions import Math

_REGROUPED = Topic(
    "The compiler regroups float arithmetic",
    "Compensated sums and emulated doubles lose the extra precision that they were written for.",
    key="the-compiler-regroups-float-arithmetic",
)
_FOLDED = Topic(
    "Literals give other results than the same numbers at run time",
    "A shader with sizes or constants written into its text can differ from one that reads them.",
    key="literals-give-other-results-than-the-same-numbers-at-run-time",
)
_FIRST_LANES = np.arange(4) < 2
_LITERALS = np.array([41.3, -2.6], np.float32)


def _uneven_pairs(setup: Setup) -> tuple[Array, Array]:
    """b is so much smaller than a that their sum rounds it away, wholly or to one unit in a's last place."""
    a, b = inputs.uniform(setup.rng, (64, 4), 1.25, 1.75), inputs.uniform(setup.rng, (64, 4), 1e-8, 1e-7)
    a[0], b[0] = 1, 1e-8
    return a, b


def _cancel(setup: Setup) -> Plan:
    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        x, y = a.ideal.astype(np.float32), b.ideal.astype(np.float32)
        kept = m.sum(stack([a, b, m.neg(a)]), -1)
        lost = m.sum(stack([a, b, m.neg(a), m.neg(b)]), -1)
        ieee = np.where(_FIRST_LANES, (x + y) - x, y - ((x + y) - x)).astype(np.float64)
        return replace(where(_FIRST_LANES, kept, lost), ideal=ieee).needing(ieee)

    a, b = _uneven_pairs(setup)
    return probe(setup, "probes/algebra_cancel.glsl", {"a": a, "b": b}, expect, uniforms={"one": 1.0, "zero": 0})


def _cancelled_products(setup: Setup) -> dict[str, Array]:
    a, b = (inputs.uniform(setup.rng, (64, 4), 1.05, 1.4) for _ in range(2))
    return {"a": a, "b": b, "c": -(a * b)}


def _contraction(setup: Setup) -> Plan:
    plan = probe(
        setup, "probes/algebra_contraction.glsl", _cancelled_products(setup), lambda m, a, b, c: m.fma(a, b, c)
    )
    return measuring(setup, plan, "Fused multiply-add", _fusing, "either")


def _fusing(tensors: Mapping[str, Array]) -> str:
    if np.array_equal(tensors["result"], tensors["a"].astype(np.float64) * tensors["b"] + tensors["c"]):
        return "a * b + c is fused, and rounds once"
    return "a * b + c is not fused, and rounds twice" if not tensors["result"].any() else "a * b + c rounds unevenly"


def _precise(setup: Setup) -> Plan:
    def expect(m: Math, a: Bounds, b: Bounds, c: Bounds) -> Bounds:
        x, y, z = (each.ideal.astype(np.float32) for each in (a, b, c))
        as_built = (x >= 1) & (x < 1.8) & np.where(_FIRST_LANES, (y > 0) & (y <= 1e-7), (z == -x * y) & (y >= 1))
        return exactly(np.zeros(a.shape)).freed(~as_built | bool(m.precision.slack))

    operands = _cancelled_products(setup)
    for name, values in zip("ab", _uneven_pairs(setup), strict=True):
        operands[name][:, :2] = values[:, :2]
    return replace(probe(setup, "probes/algebra_precise.glsl", operands, expect, output="u32"), texelwise=False)


def _literal_pow(setup: Setup) -> Plan:
    small = np.array([1e-6], np.float32)

    def expect(m: Math, a: Bounds) -> Bounds:
        return m.mul(a, m.mul(1e12, m.pow(small, 2.0)))

    return probe(
        setup, "probes/literal_pow.glsl", {"a": np.ones((1, 4), np.float32)}, expect, uniforms={"small": small}
    )


def _agreement(setup: Setup) -> Plan:
    """A built-in that is wrong both ways cancels out here, and is left to its own check."""

    def expect(m: Math, a: Bounds) -> Bounds:
        x, y = _LITERALS[:, None]
        quotient = m.div(x, y)
        remainder = either(m.mod(x, y), m.mul(y, m.sub(quotient, m.floor(quotient))))
        lanes = [
            *(m.add(x, y), m.mul(x, y), quotient, remainder),
            *(m.min(x, y), m.max(x, y), m.floor(y), m.stepwise(np.trunc, y)),
            *(m.pow(x, y), m.exp(y), m.call("exp2", y), m.call("log", x)),
            *(m.sqrt(x), m.call("inversesqrt", x), m.call("sin", y), m.call("cos", y)),
        ]
        each = stack(lanes).reshape(4, 4)[a.ideal[:, 0].astype(int)]
        return m.sub(each, each)

    plan = probe(
        setup,
        "probes/literal_agreement.glsl",
        {"a": np.arange(4, dtype=np.int32).repeat(4).reshape(4, 4)},
        expect,
        uniforms={"operands": _LITERALS},
        constants={"literals": ", ".join(map(str, _LITERALS))},
    )
    return replace(plan, texelwise=False, same_bounds_as=setup.name)


CHECKS = [
    Check(
        name="algebra.cancel",
        kind="probe",
        build=_cancel,
        axes={"rounded_sum": snippet("rounded_sum", "plain"), "stage": STAGE},
        suite=BOTH_STAGES,
        topic=_REGROUPED,
        clause="GLSL 4.60, 4.9: without precise, a compiler may reorder and merge operations.",
        reports=("R21",),
    ),
    Check(
        name="algebra.contraction",
        kind="probe",
        build=_contraction,
        axes={"stage": STAGE},
        topic=_REGROUPED,
        clause="GLSL 4.60, 4.7.1: a * b + c rounds correctly, once or twice.",
    ),
    Check(
        name="algebra.precise",
        kind="probe",
        build=_precise,
        axes={"stage": STAGE},
        topic=_REGROUPED,
        clause="GLSL 4.60, 4.9: what feeds a precise variable is computed in the order written, and is not fused.",
    ),
    Check(
        name="algebra.literal_pow",
        kind="probe",
        build=_literal_pow,
        axes={"operand": setting("literal", "uniform"), "power": POWER, "stage": STAGE},
        suite=BOTH_STAGES,
        topic=_FOLDED,
        clause="GLSL 4.60, 4.7.1: pow is as accurate as exp2(y * log2(x)).",
        reports=("R23",),
    ),
    Check(
        name="algebra.literals",
        kind="probe",
        build=_agreement,
        axes={"stage": STAGE},
        topic=_FOLDED,
        clause="GLSL 4.60, 4.7.1: the same bounds hold wherever an operation is evaluated.",
    ),
]
