"""One frame, addressed by element (its flat index in the tensor) and by position (texel * lanes + lane)."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Layout
from gpudiag.model.evidence import Frame
from gpudiag.model.results import Authority, Verdict
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.oracle.judge import VERDICTS

# Small enough to stay in the cache, and to let the window's thread in between blocks.
_BLOCK = 1 << 17


def blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, size, _BLOCK))


@dataclass(frozen=True, eq=False)
class Lanes:
    frames: Sequence[Frame]
    index: int
    authority: Authority = "specification"

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def layout(self) -> Layout:
        return self.frame.layout

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """By grade."""
        return VERDICTS[self.authority]

    @cached_property
    def stored(self) -> Array:
        """By position, padding included."""
        return np.frombuffer(self.frame.data, self.layout.dtype)

    @cached_property
    def values(self) -> Array:
        return self.layout.gather(self.stored).reshape(-1) if isinstance(self.layout, Dense) else self._unpacked[0]

    @cached_property
    def owners(self) -> Array:
        return self.layout.owners() if isinstance(self.layout, Dense) else self._unpacked[1]

    @cached_property
    def _unpacked(self) -> tuple[Array, Array]:
        """Values and owners in one pass, some rows at a time: the layout's own methods each index the whole tensor."""
        layout, grid = self.layout, self.layout.grid
        *outer, width = layout.shape
        values, owners = np.empty((math.prod(outer), width), layout.dtype), np.full(grid.size, -1, np.int32)
        step, columns = max(1, _BLOCK // width), np.arange(width)
        for start in range(0, len(values), step):
            rows = np.arange(start, min(start + step, len(values)))[:, None]
            positions = layout.position(*(np.unravel_index(rows, outer) if outer else ()), columns).reshape(-1, width)
            values[start : start + step], owners[positions] = self.stored[positions], rows * width + columns
        return values.reshape(-1), owners.reshape(grid.rows, grid.width, grid.lanes)

    @cached_property
    def bounds(self) -> Bounds | None:
        return self.frame.bounds and self.frame.bounds.reshape(-1)

    @cached_property
    def grades(self) -> Array:
        return self.frame.grades.reshape(-1)

    @cached_property
    def failures(self) -> Array:
        return np.flatnonzero(self.grades)

    @cached_property
    def lane_grades(self) -> Array:
        """As (row, column, lane)."""
        return self.scatter(self.grades, 0) if self.failures.size else np.zeros(self.owners.shape, np.uint8)

    @cached_property
    def failures_per_lane(self) -> list[int]:
        return [int(np.count_nonzero(self.lane_grades[..., lane])) for lane in range(self.layout.grid.lanes)]

    def scatter(self, codes: Array, padding: int) -> Array:
        """As the layout's own, which would work out every position once more."""
        if isinstance(self.layout, Dense):
            return self.layout.scatter(codes, padding)
        padded, owners = np.append(codes, np.uint8(padding)), self.owners.reshape(-1)
        return np.concatenate([padded.take(owners[block]) for block in blocks(owners.size)]).reshape(self.owners.shape)

    def unwritten(self, elements: slice) -> Array:
        """An input, or a right answer, may happen to have the poison's bits."""
        poisoned = self.values[elements].view(self.layout.bits_dtype) == self.layout.poison
        if self.bounds:
            return np.asarray(poisoned & (self.grades[elements] > 0))
        return np.asarray(poisoned & (self.frame.role != "input"))

    def part(self, elements: slice | Array) -> Frame:
        """Some elements as a frame of their own, so that looking at a few never costs a pass over all."""
        values = self.values[elements]
        layout = Dense(values.shape, self.layout.element, 1)
        return replace(self.frame, layout=layout, data=values.tobytes(), bounds=self.bounds and self.bounds[elements])

    def coordinate(self, element: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(element, self.layout.shape)))

    def position(self, element: int) -> int:
        return int(self.layout.position(*self.coordinate(element)))

    def element(self, position: int) -> int:
        """-1 for padding."""
        return int(self.owners.flat[position])

    def place(self, position: int) -> tuple[int, int, int]:
        """Row, column and lane."""
        texel, lane = divmod(position, self.layout.grid.lanes)
        return (*divmod(texel, self.layout.grid.width), lane)

    def next_failure(self, element: int, direction: int) -> int:
        """In the tensor's order, wrapping round. There must be one."""
        after = int(np.searchsorted(self.failures, element, "right" if direction > 0 else "left"))
        return int(self.failures[(after if direction > 0 else after - 1) % self.failures.size])

    def find(self, text: str) -> int:
        """The position of a tensor coordinate such as "[0, 2, 5]", or of "texel 3, 4"."""
        grid = self.layout.grid
        texel = re.fullmatch(r"\s*t(?:exel)?(.*)", text, re.IGNORECASE)
        words = re.findall(r"[^\s,;()\[\]]+", texel[1] if texel else text)
        sizes = (grid.width, grid.rows) if texel else self.layout.shape
        numbers = [int(word) for word in words if re.fullmatch(r"[0-9]{1,10}", word)]
        if not len(words) == len(numbers) == len(sizes) or any(n >= s for n, s in zip(numbers, sizes, strict=True)):
            last = [size - 1 for size in self.layout.shape]
            raise BadInput(
                f"Type a coordinate from {[0] * len(last)} to {last}, "
                f"or from “texel 0, 0” to “texel {grid.width - 1}, {grid.rows - 1}”."
            )
        return (numbers[1] * grid.width + numbers[0]) * grid.lanes if texel else int(self.layout.position(*numbers))
