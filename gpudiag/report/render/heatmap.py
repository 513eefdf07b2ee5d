"""A frame's verdicts as small pictures, one for each lane of its texels."""

import base64
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from gpudiag.model.evidence import Frame
from gpudiag.numerics import Array
from gpudiag.wording import lane_names

# Padding, then each grade. The inspector and the page's legend use them too. None is green, for colour-blind readers.
COLOURS = {"padding": "#e2e2e2", "pass": "#a9cdeb", "quirk": "#f5d45c", "fault": "#c9491d"}
_MOST_PIXELS = 128  # a side; a larger texture is shown by the worst of each block
_SHOWN_PIXELS = 136


@dataclass(frozen=True)
class LaneMap:
    name: str
    wrong: int
    values: int
    url: str
    width: int  # as shown
    height: int


def lane_maps(frame: Frame) -> list[LaneMap]:
    planes = np.moveaxis(frame.layout.scatter(frame.grades + 1, 0), -1, 0)
    maps = []
    for name, plane in zip(lane_names(frame.layout), planes, strict=True):
        small = plane
        for axis, side in enumerate(plane.shape):
            small = np.maximum.reduceat(small, np.arange(0, side, -(-side // _MOST_PIXELS)), axis)
        zoom = min(24, _SHOWN_PIXELS // max(small.shape))
        height, width = (max(12, side * zoom) for side in small.shape)
        wrong, values = int(np.count_nonzero(plane > 1)), int(np.count_nonzero(plane))
        maps.append(LaneMap(name, wrong, values, _png_url(small), width, height))
    return maps


def _png_url(indices: Array) -> str:
    height, width = indices.shape
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE": b"".join(bytes.fromhex(colour[1:]) for colour in COLOURS.values()),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in indices.astype(np.uint8))),
        b"IEND": b"",
    }
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
