"""`gpudiag check`, and the options that `run` shares with it."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from gpudiag.checks.catalog import select
from gpudiag.checks.check import Case
from gpudiag.cli.summary import print_summary
from gpudiag.cli.terminal import print_json, say
from gpudiag.glsl.library import SHIPPED, Library
from gpudiag.results import DEFAULT_SEED
from gpudiag.running.trial import DEFAULT_TIMEOUT
from gpudiag.session import Request, Run, run_checks
from gpudiag.targets.discovery import Found, default_targets, open_targets
from gpudiag.wording import SOFTWARE_ONLY


@dataclass(frozen=True)
class Options:
    targets: tuple[str, ...]
    only: tuple[str, ...]
    seed: int
    timeout: float
    as_json: bool


_OPTIONS = (
    click.option(
        "--target", "targets", multiple=True, metavar="T", help="gl, gles, vulkan or webgl; a second GPU is gl:1."
    ),
    click.option("--only", multiple=True, metavar="PATTERN", help="A glob over case ids, a family, or a full id."),
    click.option("--seed", type=click.IntRange(0, 2**32), default=DEFAULT_SEED, metavar="N", help="For random inputs."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="How long one job may take before it counts as a hang.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary."),
)


def check_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command("check")
@check_options
def check_command(**values: Any) -> None:
    """Run the suite on every hardware GPU, or on the chosen targets."""
    options = Options(**values)
    check_and_exit(select(options.only), SHIPPED, options)


def check_and_exit(cases: Sequence[Case], library: Library, options: Options) -> NoReturn:
    found = open_targets(options.targets) if options.targets else default_targets()
    if not options.targets and found.opened and all(target.info.software for target in found.opened):
        say(SOFTWARE_ONLY, stderr=True)
    run, cancelled = _run_with_progress(
        found, Request(cases, options.seed, library, options.timeout, found.unavailable)
    )
    if options.as_json:
        print_json(run.report)
    else:
        print_summary(run.report)
    # A script must not take a run that was cut short, or that lacks a target that it named, for a clean one.
    incomplete = cancelled or (options.targets and found.unavailable)
    sys.exit(run.report.exit_status() or (3 if incomplete else 0))


def _run_with_progress(found: Found, request: Request) -> tuple[Run, bool]:
    """Ctrl+C keeps the results so far."""
    cancel = threading.Event()
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with (
        Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as progress,
        ThreadPoolExecutor() as pool,
    ):
        bars = {target.info.id: progress.add_task(target.info.id, total=len(request.cases)) for target in found.opened}
        running = pool.submit(
            run_checks, found.opened, request, lambda info, *_: progress.advance(bars[info.id]), cancel
        )
        try:
            running.result()
        except KeyboardInterrupt:
            cancel.set()
        finally:
            found.close()
        return running.result(), cancel.is_set()
