"""`gpudiag sweep`."""

from functools import partial
from pathlib import Path

import click
from rich.progress import Progress

from gpudiag.cli.interrupt import run_interruptibly
from gpudiag.cli.options import report_option, target_option, timeout_option
from gpudiag.cli.outputs import check_outputs, exit_after, print_run, write_outputs
from gpudiag.cli.terminal import Terminal
from gpudiag.sweep.functions import select_functions
from gpudiag.sweep.run import DEFAULT_SAMPLE_BITS, SWEPT_APIS, Listener, SweepRequest, run_sweeps
from gpudiag.targets.discovery import default_targets, open_targets


@click.command("sweep")
@click.argument("names", nargs=-1, metavar="[FUNCTION]...")
@target_option
@timeout_option
@click.option(
    "--sample",
    type=click.IntRange(16, 32),
    default=DEFAULT_SAMPLE_BITS,
    show_default=True,
    metavar="BITS",
    help="On a target that cannot judge for itself, the CPU judges 2^BITS inputs; 32 is all.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary.")
@report_option
def sweep_command(
    names: tuple[str, ...], targets: tuple[str, ...], timeout: float, sample: int, as_json: bool, report: Path | None
) -> None:
    """Try every input of one-argument functions, such as exp2 or sin."""
    functions = select_functions(names)
    check_outputs(report, None)
    found = open_targets(targets) if targets else default_targets()
    swept = [target for target in found.opened if targets or target.info.api in SWEPT_APIS]
    request = SweepRequest(functions, sample, timeout, found.unavailable)
    with Progress(console=Terminal(stderr=True), refresh_per_second=4, speed_estimate_period=600) as progress:
        bar = progress.add_task("sweep", total=1)
        listener = Listener(lambda name, case, done: progress.update(bar, description=f"{name} {case}", completed=done))
        run, cancelled = run_interruptibly(partial(run_sweeps, swept, request, listener), found)
    placed = write_outputs(run, report, None)
    print_run(run, as_json, False, report if placed else None)
    exit_after(run, placed, cancelled or bool(targets and found.unavailable))
