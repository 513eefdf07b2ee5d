"""TensorFlow.js's element-wise operators that propagate NaN."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpudiag.checks.check import Axis, Check, Choices, Topic, pairwise, setting, shapes, snippet, workload
from gpudiag.checks.families.nan import MISSED_NAN, NAN_TEST
from gpudiag.checks.kernel import TFJS_SHAPES, TFJS_STORAGE, element_of, loaded, shape_of, tfjs_step, unless_special
from gpudiag.checks.plan import Plan, Setup, Tensor
from gpudiag.checks.topics import LOST_NAN
from gpudiag.layouts import Packed2x2
from gpudiag.layouts.tfjs import unpacked
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, anything, where
from gpudiag.numerics.functions import Math

_TOPIC = Topic(
    "Element-wise operators with a NaN guard go wrong",
    "Layers such as ReLU6 and clipping give wrong numbers, or turn good ones into NaN.",
    key="element-wise-operators-with-a-nan-guard-go-wrong",
)
# The values with which the bug was first pinned down: min(1.84, 6) came out as 0.5.
_FIRST_A, _FIRST_B = (1.84, 7.0, -1.0, 0.0), 6.0


@dataclass(frozen=True)
class _Operator:
    glsl: str
    reference: Callable[[Math, Bounds, Bounds], Bounds]
    specials: Sequence[float] = (np.nan, 0.0)


def _guarded(operation: Callable[[Math, Bounds, Bounds], Bounds]) -> Callable[[Math, Bounds, Bounds], Bounds]:
    return lambda m, a, b: where(np.isnan(a.ideal) | np.isnan(b.ideal), np.nan, operation(m, a, b))


def _pow(m: Math, a: Bounds, b: Bounds) -> Bounds:
    negative = a.ideal < 0
    power = m.mul(np.where(negative & (b.ideal % 2 == 1), -1.0, 1.0), m.pow(m.abs(a), b))
    # The idiom multiplies by sign(0), so whether this pole is infinite or NaN says nothing about the GPU.
    power = where((a.ideal == 0) & (b.ideal < 0), anything(), power)
    undefined = np.isnan(b.ideal) | negative & (np.floor(b.ideal) < b.ideal)
    return where(b.ideal == 0, 1.0, where(undefined, np.nan, power)).freed(b.free)


_OPERATORS = {
    "minimum": _Operator("min", _guarded(Math.min), inputs.NON_FINITE),
    "maximum": _Operator("max", _guarded(Math.max), inputs.NON_FINITE),
    "atan2": _Operator("atan", _guarded(Math.atan2), (np.nan,)),
    "mod": _Operator("mod", Math.mod),
    "pow": _Operator("pow", _pow),
}


def _operands(setup: Setup, operator: _Operator, shape: tuple[int, ...]) -> tuple[Array, Array]:
    b_shape = {"none": shape, "scalar": (1,), "row": shape[-1:]}[setup["broadcast"]]
    a = inputs.uniform(setup.rng, shape, -8, 8)
    b = inputs.uniform(setup.rng, b_shape, 0.5, 4) * setup.rng.choice(np.array([-1, 1], np.float32), b_shape)
    special = setup["region"] == "special"
    if special:
        a, b = (inputs.sprinkled(setup.rng, values, operator.specials) for values in (a, b))
    # Zero is outside pow's domain.
    first = (*_FIRST_A[:3], 2.0) if operator.glsl == "pow" else _FIRST_A
    a.flat[:4] = (first[0], np.nan, *first[2:]) if special else first
    b.flat[0] = _FIRST_B
    if operator.glsl == "pow":
        # Only a whole exponent goes with a negative base.
        b.flat[1::2] = np.rint(b.flat[1::2])
        a = a if special else np.where(b == np.rint(b), a, np.abs(a))
        b.flat[0] = 3.0
    return a, b


def _binary(operator: _Operator, setup: Setup) -> Plan:
    shape, element = shape_of(setup, "1 to 6 dimensions", 1, 2, 3, 4, 5, 6), element_of(setup)
    layout = Packed2x2 if setup["layout"] == "packed" else unpacked
    first, second = _operands(setup, operator, shape)
    ports = {
        "a": Tensor("a", layout(shape, element), first),
        "b": Tensor("b", layout(second.shape, element), second),
        "result": Tensor("result", layout(shape, element)),
    }

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        return operator.reference(m, loaded(a, element), loaded(b, element).broadcast_to(shape))

    step = tfjs_step(setup, "kernels/binary.frag", ports, expect, constants={"operator": operator.glsl})
    return Plan(list(ports.values()), [step])


_AXES = {
    "layout": setting(
        "packed",
        "unpacked",
        switches={"packed": "WEBGL_PACK_BINARY_OPERATIONS=true", "unpacked": "WEBGL_PACK_BINARY_OPERATIONS=false"},
    ),
    "nan_mask": snippet(
        "nan_mask", "bool", switches={"bool": "TensorFlow.js 3.21 or later", "float": "TensorFlow.js 3.20 or earlier"}
    ),
    "nan_from": setting("uniform", "bit_cast", quiet=True),
    "shapes": TFJS_SHAPES,
    "storage": TFJS_STORAGE,
    "broadcast": workload("scalar", "none", "row", quiet=True),
    "region": workload("ordinary", "special", quiet=True),
    "shape": shapes("3x5x7", "33", "2x3x9x6", quiet=True),
}
_GUARDED_AXES = _AXES | {"nan_test": NAN_TEST, "nan_from": setting("uniform", "bit_cast", "operand", quiet=True)}

_RELEASED: list[Choices] = [
    *({"nan_mask": "float", "nan_test": test} for test in NAN_TEST.values),
    {"nan_mask": "float", "nan_test": "builtin", "nan_from": "bit_cast", "shapes": "literals"},
    {"nan_mask": "float", "nan_test": "bits", "shapes": "literals"},
    {"nan_mask": "bool", "nan_test": "builtin"},
    {"nan_mask": "bool", "nan_test": "builtin", "shapes": "literals"},
    {"nan_mask": "bool", "nan_test": "bits"},
    {"nan_mask": "bool", "nan_test": "bits", "shapes": "literals"},
    {"nan_mask": "bool", "nan_test": "bits", "nan_from": "operand"},
    *({"layout": "unpacked", "nan_test": test, "nan_from": "operand"} for test in ("builtin", "bits")),
]
# Either side of the fix of September 2022.
_AROUND_THE_FIX: list[Choices] = [{"nan_mask": "float", "nan_test": "bits"}, {"nan_mask": "bool"}]


def _checks(names: Sequence[str], axes: Mapping[str, Axis]) -> list[Check]:
    """These operators share one shader, and so one pairwise cover."""
    given = [
        {**choices, "operator": name, "region": region}
        for name in names
        for choices in (_RELEASED if name == "minimum" else _AROUND_THE_FIX)
        for region in axes["region"].values
    ]
    suite = pairwise({**axes, "operator": workload(*names)}, given)
    return [
        Check(
            name=f"binary.{name}",
            kind="kernel",
            build=partial(_binary, _OPERATORS[name]),
            axes=axes,
            suite=[choices for choices in suite if choices["operator"] == name],
            topic=unless_special(_TOPIC, MISSED_NAN if "nan_test" in axes else LOST_NAN),
            clause="GLSL 4.60, 4.7.1, 5.4.1 and 8.3: a bool converts to 0 or 1, and min and max give an operand.",
            reports=("R01",) if name in ("minimum", "maximum") else (),
        )
        for name in names
    ]


CHECKS = _checks(("minimum", "maximum", "atan2"), _GUARDED_AXES) + _checks(("mod", "pow"), _AXES)
