"""What all layouts share. A new one gives its `grid` and its `position`, and joins `AnyLayout`."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from gpudiag.numerics import Array

Element = Literal["f32", "f16", "u32", "i32", "u16", "i16", "u8", "i8"]

# By the element's size in bytes. Both are finite as floats, since a render target may rewrite a NaN.
_POISON = {4: 0xDEADBEEF, 2: 0xFBAD, 1: 0xA5}
_JUNK = {4: 0x7149F2CA, 2: 0x7A5A, 1: 0x5A}


class Grid(NamedTuple):
    """Storage as texels. A buffer's grid only says how to draw it."""

    width: int
    height: int
    lanes: int
    depth: int = 0  # 0 unless it is a 3-D texture

    @property
    def rows(self) -> int:
        return self.height * (self.depth or 1)

    @property
    def size(self) -> int:
        return self.width * self.rows * self.lanes


class Layout(Struct, frozen=True, tag_field="kind", tag=str.lower):
    shape: tuple[int, ...]
    element: Element = "f32"

    @property
    def grid(self) -> Grid:
        raise NotImplementedError

    def position(self, *coordinate: Any) -> Any:
        """The flat lane index (texel * lanes + lane) of a coordinate, or of arrays of them."""
        raise NotImplementedError

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{self.element[0]}{int(self.element[1:]) // 8}")

    @property
    def bits_dtype(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.dtype.itemsize}")

    @property
    def poison(self) -> int:
        """The bits of an output lane that was never written."""
        return _POISON[self.dtype.itemsize]

    def positions(self) -> Array:
        """`position` of every element, in the tensor's shape."""
        return np.broadcast_to(self.position(*np.indices(self.shape, np.int32, sparse=True)), self.shape)

    def owners(self) -> Array:
        """For each lane, as (row, column, lane): the flat index of its tensor element, or -1 for padding."""
        return self.scatter(np.arange(math.prod(self.shape), dtype=np.int32).reshape(self.shape), -1)

    def scatter(self, values: Array, padding: Any) -> Array:
        """Any array of the tensor's shape, as (row, column, lane)."""
        grid = self.grid
        lanes = np.full(grid.size, padding, values.dtype)
        lanes[self.positions()] = values
        return lanes.reshape(grid.rows, grid.width, grid.lanes)

    def gather(self, lanes: Array) -> Array:
        return np.asarray(lanes[self.positions()])

    def pack(self, values: ArrayLike, zero_padding: bool = False) -> bytes:
        """Padding holds junk unless asked otherwise, so that a shader that reads it shows."""
        with np.errstate(over="ignore", invalid="ignore"):
            bits = np.asarray(values).astype(self.dtype, copy=False).reshape(self.shape).view(self.bits_dtype)
        return self.scatter(bits, 0 if zero_padding else _JUNK[self.dtype.itemsize]).tobytes()

    def unpack(self, data: bytes) -> Array:
        return self.gather(np.frombuffer(data, self.bits_dtype)).view(self.dtype)


class Dense(Layout, frozen=True):
    """Elements in row-major order, `lanes` to a texel."""

    lanes: int = 4
    width: int = 0  # in texels; 0 for near-square

    @property
    def grid(self) -> Grid:
        texels = -(-math.prod(self.shape) // self.lanes)
        width = self.width or math.isqrt(texels - 1) + 1
        return Grid(width, -(-texels // width), self.lanes)

    def position(self, *coordinate: Any) -> Any:
        return sum(index * math.prod(self.shape[axis + 1 :]) for axis, index in enumerate(coordinate))

    # Probes have tens of thousands of values, which need no index.
    def scatter(self, values: Array, padding: Any) -> Array:
        grid, lanes = self.grid, values.reshape(-1)
        if lanes.size < grid.size:
            lanes = np.concatenate([lanes, np.full(grid.size - lanes.size, padding, values.dtype)])
        return lanes.reshape(grid.rows, grid.width, grid.lanes)

    def gather(self, lanes: Array) -> Array:
        return lanes[: math.prod(self.shape)].reshape(self.shape)
