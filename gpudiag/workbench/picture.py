"""What the inspector draws: a frame in one mode, as planes of colour codes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gpudiag.numerics import Array
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.wording import lane_names
from gpudiag.workbench import colours
from gpudiag.workbench.colours import Scale
from gpudiag.workbench.lanes import Lanes, blocks

Mode = Literal["actual", "expected", "ulps", "verdict", "difference"]

_SMALLEST_LEVEL = 64
_BY_GRADE = np.array([colours.PASSED, colours.QUIRK, colours.FAILED], np.uint8)


@dataclass(frozen=True, eq=False)
class Shading:
    """A frame in one mode."""

    lanes: Lanes
    mode: Mode
    codes: Array  # by element
    numbers: Callable[[slice | Array], Array]  # of some elements
    scale: Scale | None
    specials: frozenset[int]  # the codes off the ramp that occur

    def legend(self) -> dict[int, str]:
        """Names by code."""
        verdicts = {verdict: int(code) for verdict, code in zip(self.lanes.verdicts, _BY_GRADE, strict=True)}
        graded = {code: verdict for verdict, code in verdicts.items()} if self.mode == "verdict" else {}
        return graded | {code: name for code, name in colours.NAMES.items() if code in self.specials}


@dataclass(frozen=True, eq=False)
class Plane:
    """Arrays of (row, column)."""

    name: str
    levels: list[Array]  # colour codes, each level half the size of the one before
    owners: Array  # the element in each cell, or -1
    grades: Array
    failures: int


@dataclass(frozen=True, eq=False)
class Picture:
    shading: Shading
    planes: list[Plane]
    leading: tuple[int, ...] | None  # the tensor's higher axes, or None when the planes are lanes

    @property
    def size(self) -> tuple[int, int]:
        """Rows and columns."""
        rows, columns = self.planes[0].owners.shape
        return rows, columns

    def position(self, plane: int, row: int, column: int) -> int:
        lanes = self.shading.lanes
        if self.leading is None:
            return (row * self.size[1] + column) * len(self.planes) + plane
        return lanes.position(int(self.planes[0].owners[row, column]))

    def cell(self, position: int) -> tuple[int, int, int] | None:
        """Plane, row and column, if this picture has it."""
        lanes = self.shading.lanes
        if self.leading is None:
            row, column, lane = lanes.place(position)
            return lane, row, column
        offset = lanes.element(position) - int(self.planes[0].owners[0, 0])
        return (0, *divmod(offset, self.size[1])) if 0 <= offset < math.prod(self.size) else None


def shade(lanes: Lanes, mode: Mode, other: Lanes | None = None) -> Shading:
    """`other` is the same frame from another target. Modes that need expected values fall back on the actual ones."""
    if (mode == "difference" and not other) or (mode != "difference" and not lanes.bounds):
        mode = "actual"
    layout, numbers = lanes.layout, _numbers(lanes, mode, other)
    scale = _scale(lanes, mode, numbers)
    tiny = (FP16 if layout.element == "f16" else FP32).tiny if mode in ("actual", "expected") else 0.0
    codes = np.empty(lanes.values.size, np.uint8)
    specials = {colours.PADDING} if layout.grid.size > codes.size else set()
    for block in blocks(codes.size):
        if scale:
            shown = numbers(block)
            codes[block] = scale.steps(shown)
            colours.mark_specials(codes[block], shown, tiny)
        else:
            grades = lanes.grades[block]
            codes[block] = _BY_GRADE[grades if lanes.authority == "specification" else np.minimum(grades, 1) * 2]
        if other and mode == "difference":
            bits = layout.bits_dtype
            codes[block][lanes.values[block].view(bits) == other.values[block].view(bits)] = colours.SAME
        elif mode != "expected":
            codes[block][lanes.unwritten(block)] = colours.UNWRITTEN
        highest = int(codes[block].max())
        specials |= {code for code in colours.NAMES.keys() - specials if code <= highest and code in codes[block]}
    return Shading(lanes, mode, codes, numbers, scale, frozenset(specials))


def _numbers(lanes: Lanes, mode: Mode, other: Lanes | None) -> Callable[[slice | Array], Array]:
    def numbers(elements: slice | Array) -> Array:
        if mode == "expected" and lanes.bounds:
            return lanes.bounds.ideal[elements]
        if mode == "ulps":
            part = lanes.part(elements)
            return np.where(~np.isfinite(part.actual) & (part.grades > 0), part.actual, part.ulp_errors())
        if mode == "difference" and other:
            with np.errstate(invalid="ignore"):
                return np.asarray(lanes.part(elements).actual - other.part(elements).actual)
        return lanes.values[elements]

    return numbers


def _scale(lanes: Lanes, mode: Mode, numbers: Callable[[slice | Array], Array]) -> Scale | None:
    if mode == "verdict":
        return None
    if mode in ("actual", "expected"):
        # One scale for both, so that switching between them shows only what differs.
        expected = lanes.bounds and Scale.fitting(lanes.bounds.ideal)
        if expected and expected.low < expected.high:
            return expected
        return Scale.fitting(lanes.values[lanes.values.view(lanes.layout.bits_dtype) != lanes.layout.poison])
    parts = (np.abs(numbers(block)) for block in blocks(lanes.values.size))
    most = max(float(part[np.isfinite(part)].max(initial=0)) for part in parts)
    return Scale(0, max(most, 1), 0.5) if mode == "ulps" else Scale(-(most or 1), most or 1, most / 1000)


def as_lanes(shading: Shading) -> Picture:
    lanes = shading.lanes
    codes = lanes.scatter(shading.codes, colours.PADDING)
    planes = [
        Plane(name, _levels(codes[..., lane]), lanes.owners[..., lane], lanes.lane_grades[..., lane], failures)
        for lane, (name, failures) in enumerate(zip(lane_names(lanes.layout), lanes.failures_per_lane, strict=True))
    ]
    return Picture(shading, planes, None)


def as_tensor(shading: Shading, leading: tuple[int, ...]) -> Picture:
    """The last two axes, at one place on the others."""
    lanes = shading.lanes
    shape = lanes.layout.shape
    size = (1, 1, *shape)[-2:]
    first = int(np.ravel_multi_index(leading, shape[:-2])) * math.prod(size) if leading else 0
    cut = slice(first, first + math.prod(size))
    owners, grades = np.arange(cut.start, cut.stop, dtype=np.int32).reshape(size), lanes.grades[cut].reshape(size)
    name = f"{lanes.frame.tensor}[{', '.join([*map(str, leading), *':' * len(shape[-2:])])}]"
    plane = Plane(name, _levels(shading.codes[cut].reshape(size)), owners, grades, int(np.count_nonzero(grades)))
    return Picture(shading, [plane], leading)


def _levels(codes: Array) -> list[Array]:
    levels = [np.ascontiguousarray(codes)]
    while max(levels[-1].shape) > _SMALLEST_LEVEL:
        levels.append(colours.halved(levels[-1]))
    return levels
