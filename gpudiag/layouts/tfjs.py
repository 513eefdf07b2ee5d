"""TensorFlow.js's WebGL textures."""

import math
from typing import Any

from gpudiag.layouts.base import Dense, Element, Grid, Layout

# The least that WebGL 2 guarantees, so that a case has one texture shape on every target.
_TEXTURE_LIMIT = 2048


def _texture_size(sizes: list[int], limit: int) -> tuple[int, int] | None:
    """(rows, columns) by folding leading or else trailing dimensions together, if either fits."""
    if len(sizes) != 2:
        sizes = [size for size in sizes if size != 1]
    if len(sizes) <= 1:
        candidates = [(1, math.prod(sizes))]
    else:
        candidates = [(math.prod(sizes[:-1]), sizes[-1]), (sizes[0], math.prod(sizes[1:]))] if len(sizes) <= 4 else []
    return next((size for size in candidates if max(size) <= limit), None)


def unpacked(shape: tuple[int, ...], element: Element = "f32", limit: int = _TEXTURE_LIMIT) -> Dense:
    """One value to a texel."""
    size = _texture_size(list(shape), limit)
    return Dense(shape, element, lanes=1, width=size[1] if size else 0)


class Packed2x2(Layout, frozen=True):
    """A texel holds a 2x2 block of the last two dimensions: R G above B A."""

    limit: int = _TEXTURE_LIMIT

    @property
    def blocks(self) -> tuple[int, int, int]:
        """Batches, and the rows and columns of blocks in each."""
        *batch, rows, columns = (1, 1, *self.shape)
        return math.prod(batch), (rows + 1) // 2, (columns + 1) // 2

    @property
    def grid(self) -> Grid:
        batches, rows, columns = self.blocks
        size = _texture_size([*self.shape[:-2], 2 * rows, 2 * columns], 2 * self.limit)
        # Folding can leave an odd batch count as one side, which is rounded up to whole texels.
        if size:
            return Grid((size[1] + 1) // 2, (size[0] + 1) // 2, 4)
        texels = batches * rows * columns
        height = math.isqrt(texels - 1) + 1
        return Grid(-(-texels // height), height, 4)

    def position(self, *coordinate: Any) -> Any:
        *leading, row, column = (0, 0, *coordinate)
        _, rows, columns = self.blocks
        batch = Dense(self.shape[:-2]).position(*leading[2:])
        return ((batch * rows + row // 2) * columns + column // 2) * 4 + row % 2 * 2 + column % 2
