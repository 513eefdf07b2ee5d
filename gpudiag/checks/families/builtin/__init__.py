"""Every operator and built-in of GLSL ES 3.1, one check each."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial, wraps

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, workload
from gpudiag.checks.families.builtin import float_ops, integer_ops
from gpudiag.checks.families.builtin.declare import Builtin, Operands
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import UNDEFINED_INPUTS
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds, Operand, anything, exactly, where
from gpudiag.numerics.formats import FP32, MEDIUMP, Format
from gpudiag.numerics.functions import Math
from gpudiag.shader.assemble import require
from gpudiag.shader.library import shipped_files

BUILTINS = {f"builtin.{each.name}": each for each in (*float_ops.BUILTINS, *integer_ops.BUILTINS)}

CLAUSE = "GLSL 4.60 and ES 3.20, 4.7.1 (Range and Precision) and chapter 8; Vulkan, Precision of SPIR-V Instructions."
_REGION_TOPICS = {
    "undefined": UNDEFINED_INPUTS,
    "special": Topic(
        "Some built-ins do not follow IEEE 754 for NaN and infinity",
        "A NaN or an infinity can vanish or appear, so masks of -Inf and NaN checks act otherwise than on the CPU.",
        key="some-built-ins-do-not-follow-ieee-754-for-nan-and-infinity",
    ),
    "large": Topic(
        "Some built-ins fail on very large or very small inputs",
        "Values near the ends of the float range give NaN or other results than on the CPU.",
        key="some-built-ins-fail-on-very-large-or-very-small-inputs",
    ),
}
_TYPES = {
    "vec4": {"F": "vec4", "I": "ivec4", "U": "uvec4", "B": "bvec4"},
    "scalar": {"F": "float", "I": "int", "U": "uint", "B": "bool"},
}
_FROM_BITS = {"f": "uintBitsToFloat", "i": "{I}", "u": ""}
_TO_BITS = {"f32": "floatBitsToUint", "i32": "signed_bits", "u32": "{U}"}


@lru_cache(8)
def _operands(generate: Operands, seed: int, of: Format) -> list[Array]:
    return generate(seed, of)


def _parameters(builtin: Builtin) -> list[str]:
    """Each operand's type, as its GLSL declares it: f, i or u."""
    source = shipped_files()[f"snippets/builtin/{builtin.group}.glsl"]
    declared = source.split(f" op_{builtin.name}(")[1].split(")")[0].split(", ")
    return [parameter.lstrip("$")[0].lower().replace("v", "f") for parameter in declared]


@cache
def _program(sharing: tuple[str, ...], width: str) -> dict[str, object]:
    """The constants that make one program of these built-ins."""
    members, types = [BUILTINS[name] for name in sharing], _TYPES[width]
    calls = []
    for member in members:
        arguments = ", ".join(
            f"{_FROM_BITS[kind]}({name})" for name, kind in zip("abc", _parameters(member), strict=False)
        )
        call = f"{_TO_BITS[member.output]}(op_{member.name}({arguments}))"
        calls.append(f"return {call.format(**types)};")
    names = "abc"[: max(len(_parameters(member)) for member in members)]
    return types | {
        "group": members[0].group,
        "shared": len(members) > 1,
        "dispatch": "\n    ".join(
            [*(f"if (operation == {at}) {call}" for at, call in enumerate(calls[:-1])), calls[-1]]
        ),
        "parameters": ", ".join(f"{types['U']} {name}" for name in names),
        "operands": len(names),
        "arguments": ", ".join(f"{types['U']}(LOAD({name}_bits))" for name in names),
        "to_bits": "",
    }


def _of_special_values(bounds: Bounds, operands: Iterable[Bounds], of: Format) -> Bounds:
    """Roughness and flushed subnormals have findings of their own, and here would hide what happens to NaN."""
    flushed = np.logical_or.reduce([(np.abs(each.ideal) < of.tiny) & (each.ideal != 0) for each in operands])
    return where(flushed & bounds.free, anything(), replace(bounds, needed=None))


def _build(builtin: Builtin, setup: Setup) -> Plan:
    mediump, width = setup["precision"] == "mediump", setup["width"]
    # Asked here as well as by the shader, to spare making inputs for a case that is skipped.
    require(setup.info.dialect, setup["stage"], *["mediump"] * mediump)
    of, lanes = MEDIUMP if mediump else FP32, 4 if width == "vec4" else 1
    operands = _operands(builtin.regions[setup["region"]], setup.seed, of)

    @wraps(builtin.reference)
    def expect(m: Math, **given: Bounds) -> Operand:
        m = m.at(setup.mediump if builtin.declared_mediump else of)
        bounds = builtin.reference(m, **{name: m.from_bits(each) for name, each in given.items()})
        return _of_special_values(exactly(bounds), given.values(), of) if setup["region"] == "special" else bounds

    sharing = tuple(
        name
        for name in setup.sharing or (setup.name,)
        if (BUILTINS[name].scalar or width == "vec4") and (BUILTINS[name].mediump or not mediump)
    )
    plan = probe(
        setup,
        "probes/builtin.glsl",
        {name: values.reshape(-1, lanes) for name, values in zip("abc", operands, strict=False)},
        expect,
        output=builtin.output,
        lanes=lanes,
        uniforms={"operation": sharing.index(setup.name)},
        constants=_program(sharing, width),
    )
    # A shared program may declare operands that this built-in does not use.
    step = replace(plan.steps[0], bind={f"{name}_bits": "a" for name in "bc"} | dict(plan.steps[0].bind))
    key = (setup.name, setup["region"], mediump, setup.seed, builtin.across_lanes and width, setup.mediump)
    return replace(plan, steps=[step], same_bounds_as=key)


def _topic(builtin: Builtin, axes: Choices) -> Topic:
    region = axes["region"]
    inaccurate = Topic(
        f"{builtin.name} is inaccurate",
        f"Anything that is computed with {builtin.name} comes out wrong.",
        key=f"{builtin.name.lower()}-is-inaccurate",
    )
    return builtin.topics.get(region) or _REGION_TOPICS.get(region, inaccurate)


CHECKS = [
    Check(
        name=name,
        kind="probe",
        build=partial(_build, builtin),
        # In this order, cases that share their inputs and bounds follow one another.
        axes={
            "precision": workload(*("highp", "mediump")[: 1 + builtin.mediump]),
            "region": workload(*builtin.regions),
            "width": workload(*("vec4", "scalar")[: 1 + builtin.scalar]),
            "stage": STAGE,
        },
        topic=partial(_topic, builtin),
        clause=CLAUSE,
        batch=f"builtin.{builtin.group}",
    )
    for name, builtin in BUILTINS.items()
]
