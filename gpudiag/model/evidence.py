"""What a case leaves behind to look at: its job, and every tensor's bits with the bounds that they were held to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gpudiag.layouts import AnyLayout
from gpudiag.model.job import Job
from gpudiag.model.results import Authority
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.formats import FP16, FP32

Role = Literal["input", "pass", "output"]
Origins = tuple[tuple[str, int], ...]  # the file and line of each line of a module's text


@dataclass(frozen=True, eq=False)
class Frame:
    """One tensor's bits at one moment: an input, what a pass wrote, or the job's result."""

    tensor: str
    role: Role
    title: str
    layout: AnyLayout
    data: bytes
    step: int | None = None  # the pass that wrote it
    bounds: Bounds | None = None  # None if it is not judged
    sources: tuple[int, ...] = ()  # the frames that it was judged from

    def values(self) -> Array:
        return self.layout.unpack(self.data)

    @cached_property
    def actual(self) -> Array:
        """The values as float64."""
        with np.errstate(invalid="ignore"):
            return self.values().astype(np.float64)

    @cached_property
    def grades(self) -> Array:
        return self.bounds.grade(self.actual) if self.bounds else np.zeros(self.layout.shape, np.uint8)

    @cached_property
    def grade(self) -> int:
        return int(self.grades.max()) if self.bounds else 0

    def ulp_errors(self) -> Array:
        """Distance from the ideal, in the element's own ULPs; 0 where the ideal or the value is not finite."""
        assert self.bounds
        element, ideal = self.layout.element, self.bounds.ideal
        with np.errstate(all="ignore"):
            errors = np.abs(self.actual - ideal)
            if element[0] == "f":
                errors /= (FP32 if element == "f32" else FP16).ulp(ideal)
        errors[~np.isfinite(errors)] = 0
        return np.asarray(errors)


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is needed to look at a case, or to run it again, without its check."""

    case: str
    job: Job
    frames: tuple[Frame, ...]  # the last is a result, if the job ran
    origins: tuple[Origins, ...]  # for each pass
    logs: tuple[str, ...]  # for each pass that reached the compiler
    authority: Authority = "specification"
    kept_texels: tuple[int, ...] = ()  # where a probe keeps only its worst texels: their places in the full run
    run_seconds: float = 0.0

    @property
    def has_output(self) -> bool:
        return bool(self.frames) and self.frames[-1].role != "input"

    @property
    def inputs(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.role == "input"]

    @property
    def outputs(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.role == "output"]
