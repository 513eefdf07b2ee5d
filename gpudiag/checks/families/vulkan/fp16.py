"""Arithmetic on real halves, and their lanes."""

from functools import cache, partial, wraps
from inspect import signature

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, setting, snippet, workload
from gpudiag.checks.families.builtin import BUILTINS
from gpudiag.checks.families.builtin.declare import Builtin
from gpudiag.checks.families.vulkan.typed import typed_probe
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.layouts import Dense
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, Operand, exactly
from gpudiag.numerics.formats import FP16
from gpudiag.numerics.functions import Math
from gpudiag.shader.assemble import require

_COUNT = 16_384
_SPLAT_TEXELS = 256
# Those that ML kernels call on halves.
_ON_HALVES = (
    *("add", "subtract", "multiply", "divide", "multiply_add", "fma", "min", "max", "clamp", "mix", "step", "dot"),
    *("abs", "sign", "floor", "ceil", "trunc", "roundEven", "fract"),
    *("exp", "exp2", "log", "log2", "sqrt", "inversesqrt", "pow", "sin", "cos", "tanh"),
)
_REGION_TOPICS = {
    "large": Topic(
        "Some fp16 built-ins fail on large or small inputs",
        "With fp16 arithmetic, activations that a half can hold give NaN or other results than on the CPU.",
        key="some-fp16-built-ins-fail-on-large-or-small-inputs",
    ),
    "special": Topic(
        "Some fp16 built-ins do not follow IEEE 754 for NaN and infinity",
        "With fp16 arithmetic a NaN or an infinity can vanish or appear, and halves overflow at only 65,504.",
        key="some-fp16-built-ins-do-not-follow-ieee-754-for-nan-and-infinity",
    ),
}
_CLAUSE = "Vulkan, Precision and Operation of SPIR-V Instructions"


def _builtin(check_name: str) -> Builtin:
    return BUILTINS[check_name.replace("fp16.", "builtin.")]


def _operand_names(builtin: Builtin) -> list[str]:
    return list(signature(builtin.reference).parameters)[1:]


@cache
def _program(sharing: tuple[str, ...]) -> tuple[list[str], dict[str, object]]:
    """The operands and the constants of one program for these checks."""
    members = [_builtin(name) for name in sharing]
    calls = [f"return op_{member.name}({', '.join(_operand_names(member))});" for member in members]
    names = max(map(_operand_names, members), key=len)
    return names, {
        "F": "f16vec4",
        "I": "ivec4",
        "U": "uvec4",
        "B": "bvec4",
        "width": "vec4",
        **{f"{name}_type": "f16vec4" for name in names},
        "operands": len(names),
        "arguments": ", ".join(f"{name}[at]" for name in names),
        "group": members[0].group,
        "shared": len(members) > 1,
        "parameters": ", ".join(f"f16vec4 {name}" for name in names),
        "dispatch": "\n    ".join(
            [*(f"if (operation == {at}) {call}" for at, call in enumerate(calls[:-1])), calls[-1]]
        ),
    }


def _arithmetic(setup: Setup) -> Plan:
    require(setup.info.dialect, "float16")  # early, to spare making inputs for a case that is skipped
    builtin, sharing = _builtin(setup.name), setup.sharing or (setup.name,)
    operands = [values[:_COUNT].astype(np.float16) for values in builtin.regions[setup["region"]](setup.seed, FP16)]
    names, constants = _program(sharing)

    @wraps(builtin.reference)
    def expect(m: Math, **given: Bounds) -> Operand:
        return builtin.reference(m.at(FP16), **given)

    return typed_probe(
        setup,
        "fp16_builtin",
        dict(zip(names, operands, strict=False)),
        expect,
        "f16",
        {"operation": sharing.index(setup.name)},
        constants,
        bind=dict.fromkeys(names[len(operands) :], "a"),  # a shared program may declare more than this one uses
    )


def _topic(name: str, axes: Choices) -> Topic:
    inaccurate = Topic(
        f"fp16 {name} is inaccurate",
        f"With fp16 arithmetic, whatever uses {name} comes out wrong.",
        key=f"fp16-{name.lower()}-is-inaccurate",
    )
    return _REGION_TOPICS.get(axes["region"], inaccurate)


def _halves(setup: Setup, texels: int) -> Array:
    return inputs.binades(setup.rng, 4 * texels, -6, 10).astype(np.float16).reshape(-1, 4)


def _lane_index(setup: Setup) -> Plan:
    every_order = np.indices((4,) * 4, np.uint32).reshape(4, -1).T

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        return exactly(np.take_along_axis(a.ideal, b.ideal.astype(int) % 4, axis=1)).freed(b.ideal > 3)

    return typed_probe(setup, "fp16_lane", {"a": _halves(setup, len(every_order)), "b": every_order}, expect, "f16")


def _splat(setup: Setup) -> Plan:
    layout = Dense((_SPLAT_TEXELS, 4), "f16")
    step = partial(Step, "probes/vulkan/fp16_splat.comp", groups=(_SPLAT_TEXELS // 64, 1, 1))
    read = slice(0, 1) if setup["workspace_read"] == "first_lane" else slice(None)
    return Plan(
        [Tensor("a", layout, _halves(setup, _SPLAT_TEXELS)), Tensor("stored", layout), Tensor("result", layout)],
        [
            step(
                "stored",
                lambda m, source: m.largest(source, 1, keepdims=True),
                "store the maximum in four lanes",
                constants={"pass": "store"},
                bind={"source": "a", "destination": "stored"},
            ),
            step(
                "result",
                lambda m, source: m.at(FP16).load(source[:, read]),
                "read the lanes back",
                constants={"pass": "read"},
                bind={"source": "stored", "destination": "result"},
            ),
        ],
    )


CHECKS = [
    *(
        Check(
            name=f"fp16.{name}",
            kind="probe",
            build=_arithmetic,
            axes={"region": workload("ordinary", "large", "special")},
            topic=partial(_topic, name),
            clause=f"{_CLAUSE}: the column for half precision.",
            batch=f"fp16.{_builtin(f'fp16.{name}').group}",
        )
        for name in _ON_HALVES
    ),
    Check(
        name="fp16.lane_index",
        kind="probe",
        build=_lane_index,
        axes={"half_lane": snippet("half_lane", "subscript")},
        topic=Topic(
            "A run-time index picks the wrong lane of a half vector",
            "Layers that reorder packed fp16 data, such as permute, mix up their channels.",
            key="a-run-time-index-picks-the-wrong-lane-of-a-half-vector",
        ),
        clause="GLSL 4.60, 5.5: a subscript selects that component of a vector.",
        reports=("R28",),
    ),
    Check(
        name="fp16.splat",
        kind="probe",
        build=_splat,
        axes={"arithmetic": setting("fp32", "fp16"), "workspace_read": snippet("workspace_read", "all_lanes")},
        topic=Topic(
            "One value stored in four half lanes does not reach them all",
            "With fp16 storage, softmax and normalize get garbage in some channels.",
            key="one-value-stored-in-four-half-lanes-does-not-reach-them-all",
        ),
        clause="GLSL 4.60, 5.4.2: a vector made from one scalar has that value in every component.",
        reports=("R29",),
    ),
]
