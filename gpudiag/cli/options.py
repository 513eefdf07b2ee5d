"""Options that several commands take."""

import math
from pathlib import Path

import click

from gpudiag.running.attempt import DEFAULT_TIMEOUT

FILE = click.Path(path_type=Path, readable=False)  # whoever opens it gives the better message


def _a_number(_: click.Context, __: click.Parameter, seconds: float) -> float:
    if math.isnan(seconds):
        raise click.BadParameter("nan is not a number of seconds.")
    return seconds


target_option = click.option(
    "--target", "targets", multiple=True, metavar="T", help="gl, gles, vulkan or webgl; a second GPU is gl:1."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=DEFAULT_TIMEOUT,
    callback=_a_number,
    metavar="SECONDS",
    help="How long one job may take before it counts as a hang.",
)
report_option = click.option("--report", type=FILE, metavar="FILE.zip", help="Save a report to attach to an issue.")
