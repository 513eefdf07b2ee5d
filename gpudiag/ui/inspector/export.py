"""A frame as a file."""

import csv
from pathlib import Path

import numpy as np

from gpudiag.running.summary import bits_text, number_text
from gpudiag.ui.inspector.lanes import Lanes, blocks, lane_names


def write_npy(lanes: Lanes, path: Path) -> None:
    """The tensor in its own type and shape, bit for bit."""
    with path.open("wb") as file:
        np.save(file, lanes.values.reshape(lanes.layout.shape))


def write_csv(lanes: Lanes, path: Path) -> None:
    """A row for each element."""
    layout, names = lanes.layout, lane_names(lanes.layout)
    axes = [f"axis{axis}" for axis in range(len(layout.shape))]
    judged = ["expected", "lowest", "highest", "ulps", "verdict"] if lanes.bounds else []
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow([*axes, "x", "y", "lane", "value", "bits", *judged])
        for block in blocks(lanes.values.size):
            part = lanes.part(block)
            errors = part.ulp_errors() if part.bounds else part.actual
            for at, value in enumerate(lanes.values[block]):
                y, x, lane = lanes.place(lanes.position(block.start + at))
                row = [*lanes.coordinate(block.start + at), x, y, names[lane], _plain(part.actual[at], lanes)]
                row.append(bits_text(value))
                if bounds := part.bounds:
                    row += [_plain(ends[at], lanes) for ends in (bounds.ideal, bounds.lo, bounds.hi)]
                    comparable = np.isfinite(part.actual[at]) and np.isfinite(bounds.ideal[at])
                    row += [f"{errors[at]:.4g}" if comparable else "", lanes.verdicts[part.grades[at]]]
                table.writerow(row)


def _plain(value: float, lanes: Lanes) -> str:
    """A spreadsheet takes "+Inf" for a formula."""
    return number_text(value, lanes.layout).removeprefix("+")
