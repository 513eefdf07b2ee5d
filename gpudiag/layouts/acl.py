"""Arm Compute Library's padded buffers."""

import math
from typing import Any

from gpudiag.layouts.base import Grid, Layout


class Strided(Layout, frozen=True):
    """Planes (the last two dimensions) with a border of padding, addressed by byte strides."""

    padding: tuple[int, int, int, int] = (0, 0, 0, 0)  # top, right, bottom, left
    lanes: int = 1  # elements that a shader loads at once; it divides the padded width

    @property
    def _padded_shape(self) -> tuple[int, ...]:
        top, right, bottom, left = self.padding
        *outer, height, width = (1, *self.shape)
        return (*outer, top + height + bottom, left + width + right)

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, x first."""
        padded = self._padded_shape[::-1]
        return tuple(math.prod(padded[:axis]) * self.dtype.itemsize for axis in range(len(self.shape)))

    @property
    def offset(self) -> int:
        """Of the first element, in bytes."""
        top, _, _, left = self.padding
        return (top * self._padded_shape[-1] + left) * self.dtype.itemsize

    @property
    def grid(self) -> Grid:
        *rows, width = self._padded_shape
        return Grid(width // self.lanes, math.prod(rows), self.lanes)

    def position(self, *coordinate: Any) -> Any:
        steps = zip(reversed(coordinate), self.strides, strict=True)
        return (self.offset + sum(index * stride for index, stride in steps)) // self.dtype.itemsize
