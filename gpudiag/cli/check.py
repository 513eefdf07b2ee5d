"""`gpudiag check`, and the options that `run` shares with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import click
from rich.progress import MofNCompleteColumn, Progress

from gpudiag.checks.catalog import default_suite, select
from gpudiag.checks.check import Case
from gpudiag.cli.interrupt import run_interruptibly
from gpudiag.cli.options import FILE, report_option, target_option, timeout_option
from gpudiag.cli.outputs import check_outputs, exit_after, print_run, write_outputs
from gpudiag.cli.terminal import Terminal, say
from gpudiag.model.evidence import Evidence
from gpudiag.model.results import DEFAULT_SEED, CaseResult
from gpudiag.model.target import TargetInfo
from gpudiag.report.archive.journal import Journal
from gpudiag.report.compare.elsewhere import with_references
from gpudiag.session import Request, Run, run_checks
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.targets.discovery import Found, default_targets, open_targets
from gpudiag.wording import SOFTWARE_ONLY


@dataclass(frozen=True)
class Options:
    targets: tuple[str, ...]
    only: tuple[str, ...]
    seed: int
    timeout: float
    as_json: bool
    report: Path | None
    junit: Path | None
    quiet: bool


_OPTIONS = (
    target_option,
    click.option("--only", multiple=True, metavar="PATTERN", help="A glob over case ids, a family, or a full id."),
    click.option("--seed", type=click.IntRange(0, 2**32), default=DEFAULT_SEED, metavar="N", help="For random inputs."),
    timeout_option,
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary."),
    report_option,
    click.option("--junit", type=FILE, metavar="FILE", help="Save JUnit XML for a CI system."),
    click.option("-q", "--quiet", is_flag=True, help="Print no progress or summary; the exit status tells the result."),
)


def check_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command("check")
@check_options
@click.option("--edits", is_flag=True, help="Use the shader edits saved in the window's editor.")
def check_command(edits: bool, **values: Any) -> None:
    """Run the suite on every hardware GPU, or on the chosen targets."""
    options, library = Options(**values), SHIPPED
    if edits:
        from gpudiag.shader.edits import load_edits

        library = load_edits()
        if not options.quiet:
            paths = ", ".join(sorted(path for path, _ in library.edits))
            say(f"With saved edits to {paths}." if paths else "No edits are saved.", stderr=True)
    check_and_exit(select(options.only, library), default_suite(), library, options)


def check_and_exit(cases: Sequence[Case], whole: Sequence[Case], library: Library, options: Options) -> NoReturn:
    check_outputs(options.report, options.junit)
    found = open_targets(options.targets) if options.targets else default_targets()
    only_software = found.opened and all(target.info.software for target in found.opened)
    if only_software and not options.targets and not options.quiet:
        say(SOFTWARE_ONLY, stderr=True)
    request = Request(cases, options.seed, library, options.timeout, found.unavailable, len(set(whole) - set(cases)))
    journal = Journal(request)
    run, cancelled = _run_with_progress(found, request, journal, options.quiet)
    run = with_references(run)
    # Files come first: whoever reads the output may have gone.
    placed = write_outputs(run, options.report, options.junit)
    if placed:
        journal.discard()
    else:
        journal.close()
    print_run(run, options.as_json, options.quiet, options.report if placed else None)
    exit_after(run, placed, cancelled or bool(options.targets and found.unavailable))


def _run_with_progress(found: Found, request: Request, journal: Journal, quiet: bool) -> tuple[Run, bool]:
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    progress = Progress(*columns, console=Terminal(stderr=True, quiet=quiet), refresh_per_second=4, disable=quiet)
    bars = {target.info.id: progress.add_task(target.info.id, total=len(request.cases)) for target in found.opened}

    def on_result(info: TargetInfo, result: CaseResult, evidence: Evidence | None) -> None:
        journal.record(info, result, evidence)
        progress.advance(bars[info.id])

    def on_diagnosis(info: TargetInfo, done: int, total: int) -> None:
        progress.update(bars[info.id], description=f"{info.id}, diagnosing" if done < total else info.id)

    with progress:
        return run_interruptibly(
            lambda cancel: run_checks(found.opened, request, on_result, cancel, on_diagnosis), found
        )
