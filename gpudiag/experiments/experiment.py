"""A loaded experiment: one check, over a library that holds its files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gpudiag.checks.check import Case, Check
from gpudiag.checks.plan import Plan, Setup, Step
from gpudiag.errors import Unsupported
from gpudiag.experiments.tensors import Declared
from gpudiag.layouts import Layout
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.shader.library import Library

# The extension that lets desktop OpenGL compile each version of GLSL ES.
_ES_ON_DESKTOP = {
    300: "GL_ARB_ES3_compatibility",
    310: "GL_ARB_ES3_1_compatibility",
    320: "GL_ARB_ES3_2_compatibility",
}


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
    shipped: bool = False
    judged: bool  # whether the output has expected values; if not, targets are compared with each other
    tolerance: Tolerance | None  # the author's, for that comparison


@dataclass(frozen=True)
class Experiment:
    title: str
    description: str
    check: ExperimentCheck
    library: Library

    @property
    def cases(self) -> list[Case]:
        return self.check.default_cases()


@dataclass(frozen=True)
class Recipe:
    """Called as the check's `build`."""

    tensors: Sequence[Declared]
    steps: Sequence[Step]
    versions: Mapping[str, str] = field(default_factory=dict)  # shader: its own #version

    def __call__(self, setup: Setup) -> Plan:
        for shader, version in self.versions.items():
            if not _compiles(version, setup.info):
                raise Unsupported(f"{shader} is written in GLSL {version}, which this target does not take.")
        tensors = [declared.tensor(setup.seed) for declared in self.tensors]
        given = [(each.values, setup.inputs[each.name]) for each in tensors if each.name in setup.inputs]
        if not all(own is not None and np.array_equal(own.ravel(), new.ravel(), equal_nan=True) for own, new in given):
            # Expected values say nothing about other inputs.
            return Plan(tensors, [replace(step, expect=None) for step in self.steps])
        return Plan(tensors, self.steps, self.steps[-1].expect if len(self.steps) > 1 else None)


def own_version(shader: str) -> str:
    match = re.search(r"^[ \t]*#[ \t]*version[ \t]+(\d{3}(?:[ \t]+es)?)\b", shader, re.M)
    return " ".join(match[1].split()) if match else ""


def _compiles(version: str, info: TargetInfo) -> bool:
    number, es, dialect = int(version[:3]), version.endswith("es"), info.dialect
    if dialect.language == "vulkan":
        return number >= 310
    if es and dialect.language == "desktop":
        return _ES_ON_DESKTOP.get(number) in info.extensions
    return es == (dialect.language == "es") and number <= dialect.version
