"""The oracle whose bounds are simply given: an author's expected values, or those that a report has stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gpudiag.model.evidence import Frame
from gpudiag.numerics.bounds import Bounds
from gpudiag.oracle.oracle import Oracle


@dataclass(frozen=True, kw_only=True)
class GivenBounds(Oracle):
    bounds: Mapping[tuple[int, str], Bounds]  # by pass and resource

    def bound_pass(self, written: Frame, earlier: Sequence[Frame]) -> Frame:
        return replace(written, bounds=self.bounds.get((written.step or 0, written.tensor)))

    def bound_result(self, result: Frame, inputs: Sequence[Frame]) -> Frame:
        return self.bound_pass(result, inputs)
