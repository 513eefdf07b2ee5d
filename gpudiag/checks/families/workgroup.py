"""Invocations and passes that depend on each other: shared memory, barriers, atomics and repeated runs."""

from functools import partial

import numpy as np

from gpudiag.checks.check import Axis, Check, Topic, workload
from gpudiag.checks.plan import Plan, Reference, Setup, Step, Tensor
from gpudiag.checks.probe import STAGE
from gpudiag.layouts import Dense
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds

_UNSYNCHRONISED = Topic(
    "Invocations of a workgroup do not work together",
    "Reductions, softmax and tiled matrix products can be wrong, for some sizes or only now and then.",
    key="invocations-of-a-workgroup-do-not-work-together",
)
_STALE = Topic(
    "A pass sees old data", "A model can be right on one run and wrong on the next.", key="a-pass-sees-old-data"
)
_GROUPS = 16
_WORD = 1 << 32
_ROUNDS = 26  # no multiple of a size in the suite, so that doing nothing is never right


def _sizes(*values: str) -> Axis:
    """From 8, the number of cells that the atomics start, to 1,024."""
    return Axis(values, pattern=r"[89]|[1-9]\d{1,2}|10[01]\d|102[0-4]")


def _dispatch(setup: Setup, a: Array, result: tuple[int, ...], expect: Reference, runs: int = 1) -> Plan:

    what = setup.name.partition(".")[2]
    uniforms = {"rounds": 1 if setup.axes.get("rounds") == "one" else _ROUNDS}
    step = Step(f"probes/workgroup_{what}.comp", "result", expect, what, uniforms, groups=(_GROUPS, 1, 1))
    return Plan([Tensor("a", Dense(a.shape, "u32"), a), Tensor("result", Dense(result, "u32"))], [step], runs=runs)


def _words(setup: Setup, *lanes: int) -> Array:
    return setup.rng.integers(0, _WORD, (_GROUPS, int(setup["size"]), *lanes), np.uint32)


def _barrier(setup: Setup) -> Plan:
    a = _words(setup)
    a[0] = np.arange(a.shape[1]) + 1
    rounds = 1 if setup["rounds"] == "one" else _ROUNDS
    return _dispatch(setup, a, a.shape, lambda m, a: np.roll(a.ideal, -rounds, 1), runs=1 if rounds == 1 else 3)


def _reduce(setup: Setup) -> Plan:
    return _dispatch(setup, _words(setup, 4), (_GROUPS, 4), lambda m, a: a.ideal.sum(1) % _WORD)


def _cells(m: object, a: Bounds) -> Array:
    values = a.ideal.astype(np.uint32)
    total, flags = values.sum(1, np.uint32), np.bitwise_or.reduce(np.uint32(1) << (values & 31), 1)
    parity, one_winner = np.bitwise_xor.reduce(values, 1), np.full(len(values), 1001)
    return np.stack([total, values.min(1), values.max(1), ~flags, flags, parity, total, one_winner], -1)


def _atomics(setup: Setup) -> Plan:
    return _dispatch(setup, _words(setup), (_GROUPS, 8), _cells, runs=2)


def _ids(setup: Setup) -> Plan:
    z, y, x = np.indices((7 * 2, 5 * 3, 3 * 5))
    ids = np.stack([x, y, z, (z % 7 * 5 + y % 5) * 3 + x % 3], -1)
    step = Step("probes/workgroup_ids.comp", "result", lambda m: ids, "ids", groups=(5, 3, 2))
    return Plan([Tensor("result", Dense(ids.shape, "u32"))], [step])


def _link(m: object, source: Bounds, addend: int) -> Array:
    return np.asarray(source.ideal[::-1].astype(np.uint32) * np.uint32(3) + np.uint32(addend))


def _chain(setup: Setup) -> Plan:
    layout = Dense((1024, 4), "u32")
    names = ("a", "first", "second", "result")
    steps = [
        Step(
            "probes/repeat_chain.glsl",
            output,
            partial(_link, addend=addend),
            f"write {output}",
            {"addend": addend},
            bind={"source": source, "result": output},
            groups=(16, 1, 1),
            stage="compute" if setup["stage"] == "compute" else "fragment",
        )
        for source, output, addend in zip(names[:-1], names[1:], setup.rng.integers(0, _WORD, 3), strict=True)
    ]
    a = Tensor("a", layout, setup.rng.integers(0, _WORD, layout.shape, np.uint32))
    return Plan([a, *(Tensor(name, layout) for name in names[1:])], steps, runs=5)


CHECKS = [
    Check(
        name="workgroup.barrier",
        kind="probe",
        build=_barrier,
        axes={"rounds": workload("many", "one"), "size": _sizes("25", "32", "33", "64")},
        topic=_UNSYNCHRONISED,
        clause="GLSL 4.60, 8.16 and 8.17: after a barrier, a workgroup sees all its earlier writes to shared memory.",
        reports=("R38",),
    ),
    Check(
        name="workgroup.reduce",
        kind="probe",
        build=_reduce,
        axes={"size": _sizes("127")},
        topic=_UNSYNCHRONISED,
        clause="GLSL 4.60, 8.16 and 8.17: after a barrier, a workgroup sees all its earlier writes to shared memory.",
    ),
    Check(
        name="workgroup.atomics",
        kind="probe",
        build=_atomics,
        axes={"memory": workload("shared", "buffer"), "size": _sizes("37")},
        topic=_UNSYNCHRONISED,
        clause="GLSL 4.60, 8.11: no other access comes between an atomic function's read and its write.",
    ),
    Check(
        name="workgroup.ids",
        kind="probe",
        build=_ids,
        topic=_UNSYNCHRONISED,
        clause="GLSL 4.60, 7.1.6: how the global, local and workgroup ids follow from each other.",
    ),
    Check(
        name="repeat.chain",
        kind="probe",
        build=_chain,
        axes={"stage": STAGE},
        topic=_STALE,
        clause="OpenGL 4.6, 2.1 and 7.13.2: commands take effect in order, and a barrier makes writes visible.",
    ),
]
