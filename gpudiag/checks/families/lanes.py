"""The four lanes of a vector: keeping them apart, and moving values between them."""

import numpy as np

from gpudiag.checks.check import Check, Topic, setting, workload
from gpudiag.checks.constructs import BOTH_STAGES, construct, small_floats
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, anything, where
from gpudiag.numerics.functions import Math

_LEAKING = Topic(
    "A NaN damages the values beside it",
    "One bad value, even in padding, spoils results that never used it.",
    key="a-nan-damages-the-values-beside-it",
)

_FUNCTIONS = {
    "clamp": lambda m, x: m.clamp(x, 0.0, 1.0),
    "min": lambda m, x: m.min(x, 0.5),
    "max": lambda m, x: m.max(x, 0.5),
    # Judged as a sum of two quotients, which also covers the other ways to group it.
    "arithmetic": lambda m, x: m.sum(
        m.div(m.mul(x[..., None], np.stack([x.ideal, np.ones(x.shape)], -1)), m.add(m.abs(x), 1.0)[..., None]),
        -1,
        extra_roundings=4,
    ),
}


def _neighbours(setup: Setup) -> Plan:
    a = inputs.uniform(setup.rng, (48, 4), -2, 2)
    a[np.arange(48), np.arange(48) % 4] = np.resize(inputs.NON_FINITE, 48)
    a[:4] = [np.roll([np.nan, 0.25, 2, -1], lane) for lane in range(4)]

    def expect(m: Math, a: Bounds) -> Bounds:
        return where(a.free, anything(), _FUNCTIONS[setup["function"]](m, a))

    return probe(setup, "probes/lanes_neighbours.glsl", {"a": a}, expect)


def _select(setup: Setup) -> Plan:
    chosen, c = inputs.uniform(setup.rng, (48, 4)), setup.rng.integers(0, 2, (48, 4), np.uint32)
    other = np.resize(np.array(inputs.NON_FINITE, np.float32), chosen.shape)
    operands = {"a": np.where(c, other, chosen), "b": np.where(c, chosen, other), "c": c}
    return probe(setup, "probes/lanes_select.glsl", operands, lambda m, a, b, c: where(c, b, a))


def _index_operands(setup: Setup) -> dict[str, Array]:
    a, b = small_floats(setup), setup.rng.integers(0, 4, (64, 4), np.int32)
    a[0], b[0] = (1, 2, 3, 4), (3, 0, 2, 1)
    return {"a": a, "b": b}


def _indexed(a: Array, b: Array) -> Array:
    return np.asarray(np.take_along_axis(a, b.astype(int), -1) + 100 * (b[:, :1] == np.arange(4)))


def _two_vectors(setup: Setup) -> dict[str, Array]:
    return {"a": small_floats(setup), "b": small_floats(setup)}


def _swizzled(a: Array, b: Array) -> Array:
    (ax, ay, az, aw), (bx, by, bz, bw) = a.T, b.T
    return np.stack([az * bw + bw, ax * bw + ax, (ay + bx) * bz + ay, (aw + by) * bz + bz], -1)


def _multiplied(a: Array, b: Array) -> Array:
    square = np.stack([a, b, np.roll(a, -1, 1), np.roll(b, 1, 1)], -1)
    blocks = np.einsum("nkr,nkc->ncr", a.reshape(-1, 2, 2), b.reshape(-1, 2, 2)).reshape(-1, 4)
    products = np.einsum("nrc,nc->nr", square, b) + 2 * np.einsum("nr,nrc->nc", a, square)
    return np.asarray(products + blocks + a * a[:, 2:3] + b * a[:, 3:])


def _chain_operands(setup: Setup) -> dict[str, Array]:
    a = small_floats(setup)
    a[0] = 0, 0, 0, 1
    return {"a": a}


def _words(setup: Setup) -> dict[str, Array]:
    a = setup.rng.integers(0, 1 << 32, (256, 4), np.uint32)
    a[0] = 0x7F0180FF
    return {"a": a}


def _signed_bytes(a: Array) -> Array:
    return a.astype("<u4").view(np.int8).reshape(-1, 16)[:, ::5]


CHECKS = [
    Check(
        name="lanes.neighbours",
        kind="probe",
        build=_neighbours,
        axes={"function": workload(*_FUNCTIONS), "lanes_as": setting("vec4", "float"), "stage": STAGE},
        suite=[{"function": function, **stage} for function in _FUNCTIONS for stage in BOTH_STAGES],
        topic=_LEAKING,
        clause="GLSL 4.60, 5.10 and 8.3: operators and common functions work on each component by itself.",
        reports=("R05",),
    ),
    Check(
        name="lanes.select",
        kind="probe",
        build=_select,
        axes={"stage": STAGE},
        topic=_LEAKING,
        clause="GLSL 4.60, 8.3: with a boolean selector, components that mix does not select have no effect.",
    ),
    construct("lanes.index", _index_operands, _indexed, "5.5: a vector may be indexed like an array", reports=("R28",)),
    construct("lanes.swizzle", _two_vectors, _swizzled, "5.5: swizzles select, repeat and reorder components"),
    construct("lanes.matrix", _two_vectors, _multiplied, "5.10: products of matrices and vectors"),
    construct(
        "lanes.chain",
        _chain_operands,
        lambda a: a[:, [3, 3, 3, 0]],
        "5.8: an assignment gives the value that it stored",
        uniforms={"enabled": 1},
        reports=("R24",),
    ),
    construct(
        "lanes.bytes", _words, _signed_bytes, "5.9: shifting a signed integer extends its sign", reports=("R30",)
    ),
]
