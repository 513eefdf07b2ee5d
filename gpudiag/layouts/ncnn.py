"""ncnn's Vulkan blobs."""

from typing import Any

from gpudiag.layouts.base import Grid, Layout


class Pack4(Layout, frozen=True):
    """Four neighbours along the outermost axis share a texel. The shape is (w), (h, w) or (c, h, w), unpacked."""

    image: bool = False  # a 3-D image has no gap between channels

    @property
    def extent(self) -> tuple[int, int, int]:
        """(w, h, c) in texels."""
        w, h, c = (*reversed((self.shape[0] // 4, *self.shape[1:])), 1, 1)[:3]
        return w, h, c

    @property
    def cstep(self) -> int:
        """Texels from one channel to the next: in a buffer, each channel starts on 16 bytes."""
        w, h, _ = self.extent
        return w * h if self.image else w * h + -(w * h) % (4 // self.dtype.itemsize)

    @property
    def grid(self) -> Grid:
        w, h, c = self.extent
        return Grid(w, h, 4, depth=c) if self.image else Grid(self.cstep, c, 4)

    def position(self, *coordinate: Any) -> Any:
        x, y, z = (*reversed((coordinate[0] // 4, *coordinate[1:])), 0, 0)[:3]
        return (z * self.cstep + y * self.extent[0] + x) * 4 + coordinate[0] % 4
