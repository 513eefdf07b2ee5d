"""Specialization constants, against the other ways in which a size can reach a shader."""

import numpy as np

from gpudiag.checks.check import Check, Topic, combinations, setting, snippet, workload
from gpudiag.checks.families.vulkan.typed import typed_probe
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.layouts import Dense

_GROUPS = 3
_EXTENT_AXES = {
    "extent": snippet("extent", "either_or"),
    "shape_hint": setting("known", "unknown"),
    "width": workload("5", "67"),
}


def _extent(setup: Setup) -> Plan:
    width = int(setup["width"])
    indices = np.resize(np.arange(1 - width, 2 * width - 1, dtype=np.int32), 12 * width)
    return typed_probe(
        setup,
        "specialization",
        {"a": indices},
        lambda m, a: width - 1 - np.abs(np.abs(a.ideal) - (width - 1)),
        "f32",
        {"pushed_width": width},
        specialization=(width if setup["shape_hint"] == "known" else 0, width),
    )


def _workgroup(setup: Setup) -> Plan:
    size = int(setup["size"])
    layout = Dense((_GROUPS, size), "u32", lanes=1, width=size)
    reverse = Step(
        "probes/vulkan/specialized_group.comp",
        "result",
        lambda m, a: a[:, ::-1],
        groups=(_GROUPS, 1, 1),
        specialization=(size,),
    )
    return Plan(
        [Tensor("a", layout, setup.rng.integers(0, 1 << 32, layout.shape)), Tensor("result", layout)], [reverse]
    )


_TOPIC = Topic(
    "A specialization constant has the wrong value",
    "Kernels that are built for a known shape use a wrong size, and read or write the wrong elements.",
    key="a-specialization-constant-has-the-wrong-value",
)
_CLAUSE = "Vulkan, Specialization Constants: the value given when the pipeline is built replaces the default."

CHECKS = [
    Check(
        name="specialization.extent",
        kind="probe",
        build=_extent,
        axes=_EXTENT_AXES,
        suite=combinations(_EXTENT_AXES, extent="either_or")
        + combinations(_EXTENT_AXES, shape_hint="known", width="5"),
        topic=_TOPIC,
        clause=_CLAUSE,
        reports=("R35",),
    ),
    Check(
        name="specialization.workgroup",
        kind="probe",
        build=_workgroup,
        axes={"size": workload("32", "7", "128")},
        topic=_TOPIC,
        clause=_CLAUSE,
    ),
]
