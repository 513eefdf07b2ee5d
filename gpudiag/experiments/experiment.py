"""A loaded experiment: one check, over a library that holds its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpudiag.checks.check import Case, Check
from gpudiag.checks.plan import Plan, Setup, Step
from gpudiag.experiments.tensors import Declared
from gpudiag.layouts import Layout
from gpudiag.model.results import Authority
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.shader.library import Library


@dataclass(frozen=True)
class Tolerance:
    """The three parts add up."""

    absolute: float = 0.0
    relative: float = 0.0
    ulps: float = 0.0

    def around(self, values: Array, layout: Layout) -> Bounds:
        with np.errstate(all="ignore"):
            ideal = values.astype(np.float64)
            ulp = {"f32": FP32.ulp, "f16": FP16.ulp}.get(layout.element, np.ones_like)(ideal)
            margin = self.absolute + self.relative * np.abs(ideal) + self.ulps * ulp
            margin = np.where(np.isfinite(ideal), margin, 0.0)
            # 1.84 in a file means the element nearest to 1.84.
            nearest = ideal.astype(layout.dtype) if layout.dtype.kind == "f" else ideal
            lo, hi = np.minimum(ideal - margin, nearest), np.maximum(ideal + margin, nearest)
        return Bounds(ideal, lo, hi, np.zeros(ideal.shape, bool))


@dataclass(frozen=True, eq=False, kw_only=True)
class ExperimentCheck(Check):
    authority: Authority = "author"
    # The outputs that have no expected values, and so are compared across targets, each with the author's tolerance.
    compared: Mapping[str, Tolerance | None]


@dataclass(frozen=True)
class Experiment:
    title: str
    description: str
    check: ExperimentCheck
    library: Library
    needs_vulkan: bool

    @property
    def cases(self) -> list[Case]:
        return self.check.default_cases()


@dataclass(frozen=True)
class Recipe:
    """Called as the check's `build`."""

    tensors: Sequence[Declared]
    steps: Sequence[Step]
    expected: Mapping[tuple[int, str], Bounds]  # by step and tensor

    def __call__(self, setup: Setup) -> Plan:
        tensors = [declared.tensor(setup.seed) for declared in self.tensors]
        given = [(each.values, setup.inputs[each.name]) for each in tensors if each.name in setup.inputs]
        same = all(own is not None and np.array_equal(own.ravel(), new.ravel(), equal_nan=True) for own, new in given)
        # Expected values say nothing about other inputs.
        return Plan(tensors, self.steps, expected=self.expected if same else {})
