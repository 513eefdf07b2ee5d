"""Probes of the compiler alone. They compute on small whole numbers, so that there is one right answer."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from gpudiag.checks.check import Axis, Check, combinations
from gpudiag.checks.plan import Plan, Setup
from gpudiag.checks.probe import STAGE, probe
from gpudiag.checks.topics import MISCOMPILED
from gpudiag.layouts import Element
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math

BOTH_STAGES = combinations({"stage": STAGE})


def small_floats(setup: Setup) -> Array:
    """Positive, so that no sum of their products cancels."""
    return setup.rng.integers(1, 32, (64, 4)).astype(np.float32)


def unrounded(m: Math, values: ArrayLike) -> Bounds:
    """Floats that need no rounding on the way: exact, except where GLSL promises only 1 part in 10^5."""
    point = np.asarray(values, np.float64)
    return m.result(point, point, point, np.zeros(point.shape, bool))


def construct(
    name: str,
    operands: Callable[[Setup], Mapping[str, Array]],
    answer: Callable[..., Array],
    clause: str,
    *,
    output: Element = "f32",
    cures: Mapping[str, Axis] | None = None,
    uniforms: Mapping[str, ArrayLike] | None = None,
    reports: tuple[str, ...] = (),
) -> Check:
    """The check `family.what` of shaders/probes/family_what.glsl. `answer` takes one or two (n, 4) arrays."""

    def build(setup: Setup) -> Plan:
        def expect(m: Math, *given: Bounds) -> Bounds | Array:
            values = answer(*(each.ideal for each in given))
            return unrounded(m, values) if output == "f32" else values

        arrays = operands(setup)
        reference = (lambda m, a, b: expect(m, a, b)) if "b" in arrays else (lambda m, a: expect(m, a))
        shader = f"probes/{name.replace('.', '_')}.glsl"
        return probe(setup, shader, arrays, reference, output=output, uniforms=uniforms)

    return Check(
        name=name,
        kind="probe",
        build=build,
        axes={"stage": STAGE, **(cures or {})},
        suite=BOTH_STAGES,
        topic=MISCOMPILED,
        clause=f"GLSL 4.60, {clause}.",
        reports=reports,
    )
