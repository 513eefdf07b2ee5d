"""A frame as a file."""

import csv
import io
from pathlib import Path

import numpy as np

from gpudiag.errors import BadInput
from gpudiag.oracle.values import bits_text, number_text
from gpudiag.saving import save
from gpudiag.wording import lane_names
from gpudiag.workbench.lanes import Lanes

_MOST_ROWS = 1_048_575  # what spreadsheets take


def write_npy(lanes: Lanes, path: Path) -> None:
    """The tensor in its own type and shape, bit for bit."""
    file = io.BytesIO()
    np.save(file, lanes.values.reshape(lanes.layout.shape))
    save(path, file.getvalue())


def write_csv(lanes: Lanes, path: Path) -> None:
    """A row for each element."""
    if lanes.values.size > _MOST_ROWS:
        raise BadInput(f"A CSV file takes at most {_MOST_ROWS:,} values. Export this tensor as .npy.")
    whole, names = lanes.part(slice(None)), lane_names(lanes.layout)
    bounds, file = whole.bounds, io.StringIO()
    errors = whole.ulp_errors() if bounds else whole.actual
    axes = [f"axis{axis}" for axis in range(len(lanes.layout.shape))]
    judged = ["expected", "lowest", "highest", "ulps", "verdict"] if bounds else []
    table = csv.writer(file)
    table.writerow([*axes, "x", "y", "lane", "value", "bits", *judged])
    for at, value in enumerate(lanes.values):
        y, x, lane = lanes.place(lanes.position(at))
        row = [*lanes.coordinate(at), x, y, names[lane], _plain(whole.actual[at], lanes), bits_text(value)]
        if bounds:
            row += [_plain(ends[at], lanes) for ends in (bounds.ideal, bounds.lo, bounds.hi)]
            comparable = np.isfinite(whole.actual[at]) and np.isfinite(bounds.ideal[at])
            row += [f"{errors[at]:.4g}" if comparable else "", lanes.verdicts[lanes.grades[at]]]
        table.writerow(row)
    save(path, file.getvalue().encode())


def _plain(value: float, lanes: Lanes) -> str:
    """A spreadsheet takes "+Inf" for a formula."""
    return number_text(value, lanes.layout).removeprefix("+")
