"""A frame's verdicts as small pictures, one for each lane of its texels."""

import base64
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from gpudiag.numerics import Array
from gpudiag.running.judge import Judged

# Padding, then each grade. The page's legend uses the same colours.
COLOURS = {"padding": "#d9dce1", "pass": "#7cc49a", "quirk": "#f2b632", "fault": "#c62f3e"}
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


def lane_name(lane: int, lanes: int) -> str:
    return "RGBA"[lane] if lanes <= 4 else str(lane)


def lane_maps(judged: Judged) -> list[LaneMap]:
    planes = np.moveaxis(judged.frame.layout.scatter(judged.grades + 1, 0), -1, 0)
    maps = []
    for lane, plane in enumerate(planes):
        small = plane
        for axis, side in enumerate(plane.shape):
            small = np.maximum.reduceat(small, np.arange(0, side, -(-side // _MOST_PIXELS)), axis)
        zoom = min(24, _SHOWN_PIXELS // max(small.shape))
        height, width = (max(12, side * zoom) for side in small.shape)
        wrong, values = int(np.count_nonzero(plane > 1)), int(np.count_nonzero(plane))
        maps.append(LaneMap(lane_name(lane, len(planes)), wrong, values, _png_url(small), width, height))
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
