"""Subgroup operations, against the size that the driver advertises.

Vulkan does not promise that a subgroup is full, nor which invocations share one. What rests on either is a quirk.
"""

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, snippet, workload
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.layouts import Dense
from gpudiag.numerics.bounds import Bounds, exactly
from gpudiag.numerics.functions import Math
from gpudiag.shader.assemble import require

_GROUP_SIZE = 128  # the largest workgroup that every device has, and the largest subgroup that any has
_ROWS = 16
_ASSUMING = {
    "two_level": Topic(
        "Subgroups are smaller than some kernels assume",
        "A kernel that joins its subgroups' results in one more subgroup operation leaves some of them out.",
        key="subgroups-are-smaller-than-some-kernels-assume",
    ),
    "butterfly": Topic(
        "Subgroups do not have the size that the driver advertises",
        "Reductions that trust the size, as flash attention's do, leave values out or take in garbage.",
        key="subgroups-do-not-have-the-size-that-the-driver-advertises",
    ),
}
_WRONG = Topic(
    "Subgroup operations give wrong results",
    "Softmax, attention and matrix kernels that use them go wrong.",
    key="subgroup-operations-give-wrong-results",
)
_CLAUSE = "Vulkan, Group Operations, and GL_KHR_shader_subgroup: an operation spans the active lanes of one subgroup."


def _advertised_size(setup: Setup) -> int:
    require(setup.info.dialect, "subgroup_basic")
    return setup.info.limits["subgroup_size"]


def _size(setup: Setup) -> Plan:
    size = _advertised_size(setup)
    return Plan(
        [
            Tensor("ones", Dense((_GROUP_SIZE,), "u32", lanes=1), np.ones(_GROUP_SIZE)),
            Tensor("result", Dense((_GROUP_SIZE, 4), "u32")),
        ],
        [
            Step(
                "probes/vulkan/subgroup_size.comp",
                "result",
                lambda m: exactly([size, size, 0, 0]).freed([False, True, False, False]),
            )
        ],
        measure=lambda tensors: {"Subgroup size": f"{tensors['result'][0, 1]} lanes, advertised as {size}"},
    )


def _shuffle(setup: Setup) -> Plan:
    size = _advertised_size(setup)
    distances = np.resize([*(1 << bit for bit in range(size.bit_length() - 1)), size - 1], _ROWS)
    column = Dense((_ROWS, 1), "u32", lanes=1, width=1)
    return Plan(
        [
            Tensor("distances", column, distances),
            Tensor("salts", column, setup.rng.integers(0, 1 << 32, _ROWS)),
            Tensor("result", Dense((_ROWS, _GROUP_SIZE), "u32", lanes=1, width=_GROUP_SIZE)),
        ],
        [
            Step(
                "probes/vulkan/subgroup_shuffle.comp",
                "result",
                lambda m, distances, salts: distances.ideal.astype(np.uint32) ^ salts.ideal.astype(np.uint32),
                groups=(_ROWS, 1, 1),
            )
        ],
    )


def _reduce(setup: Setup) -> Plan:
    # Whole numbers add exactly in any order. Each row has its maximum in another place.
    values = setup.rng.integers(1, 257, (_GROUP_SIZE, _GROUP_SIZE)) + 256 * np.eye(_GROUP_SIZE)

    def expect(m: Math, a: Bounds) -> Bounds:
        reduced = m.sum(a, 1) if setup["operation"] == "sum" else m.largest(a, 1)
        return reduced.freed(setup["group_reduce"] in _ASSUMING)

    return Plan(
        [
            Tensor("a", Dense(values.shape, lanes=1, width=_GROUP_SIZE), values),
            Tensor("result", Dense((_GROUP_SIZE,), lanes=1)),
        ],
        [Step("probes/vulkan/subgroup_reduce.comp", "result", expect, groups=(_GROUP_SIZE, 1, 1))],
    )


def _reduce_topic(axes: Choices) -> Topic:
    return _ASSUMING.get(axes["group_reduce"], _WRONG)


CHECKS = [
    Check(
        name="subgroup.size", kind="probe", build=_size, topic=_ASSUMING["butterfly"], clause=_CLAUSE, reports=("R36",)
    ),
    Check(
        name="subgroup.shuffle",
        kind="probe",
        build=_shuffle,
        axes={"shuffle": workload("xor", "index")},
        topic=_WRONG,
        clause=_CLAUSE,
        reports=("R36",),
    ),
    Check(
        name="subgroup.reduce",
        kind="probe",
        build=_reduce,
        axes={"group_reduce": snippet("group_reduce", "looped"), "operation": workload("sum", "max")},
        topic=_reduce_topic,
        clause=_CLAUSE,
        reports=("R37",),
    ),
]
