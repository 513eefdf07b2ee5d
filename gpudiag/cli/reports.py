"""The commands that work on a saved report: show, replay, compare, repro and recover."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpudiag.cli.options import FILE, target_option, timeout_option
from gpudiag.cli.terminal import print_json, say
from gpudiag.errors import BadInput
from gpudiag.model.results import FAILURES
from gpudiag.report.archive.reading import read_bundle, read_report
from gpudiag.saving import check_writable, save

if TYPE_CHECKING:
    from gpudiag.report.reproducers.export import Kind
    from gpudiag.report.reproducers.replay import Replayed

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_STATUS_STYLES = {"reproduces": "bold", "differs": "yellow", "passes": "", "skipped": "dim"}


@click.command("show")
@click.argument("path", metavar="REPORT", type=FILE)
@_json_option
def show_command(path: Path, as_json: bool) -> None:
    """Print a saved report. It needs no GPU."""
    from gpudiag.cli.summary import print_summary
    from gpudiag.report.render.environment import run_facts

    report = read_report(path)
    if as_json:
        print_json(report)
    else:
        for label, text in run_facts(report).items():
            say(f"{label}: {text}", "dim")
        print_summary(report)
    sys.exit(report.exit_status())


@click.command("replay", short_help="Say which of a report's failures happen on this machine.")
@click.argument("path", metavar="REPORT", type=FILE)
@target_option
@click.option("--only", multiple=True, metavar="PATTERN", help="A glob over case ids, a family, or a full id.")
@timeout_option
@_json_option
def replay_command(path: Path, targets: tuple[str, ...], only: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Run a report's failing jobs on this machine, and say which reproduce."""
    from gpudiag.report.reproducers.replay import replay, stored_cases
    from gpudiag.targets.discovery import default_targets, open_targets

    run = read_bundle(path)
    keys = stored_cases(run, only)
    if not keys and any(target.findings for target in run.report.targets):
        raise BadInput(f"{path} holds no job to replay. Jobs are kept in the .zip that --report writes.")
    found = open_targets(targets) if targets or not keys else default_targets()
    results = []
    try:
        for result in replay(run, found.opened, keys, timeout):
            results.append(result)
            if not as_json:
                _print_replayed(result)
    finally:
        found.close()
    if as_json:
        print_json({"replayed": results, "untested": found.unavailable})
    else:
        _print_replay_totals(results, found.unavailable, bool(keys))
    if any(each.status == "reproduces" and each.verdict in FAILURES for each in results):
        sys.exit(1)
    untested = all(each.status == "skipped" for each in results) or (targets and found.unavailable)
    sys.exit(3 if keys and untested else 0)


def _print_replayed(result: "Replayed") -> None:
    origin = result.verdict if result.source == result.target else f"{result.verdict} on {result.source}"
    say(
        f"{result.status:<10}  {result.target}  {result.case} ({origin}). {result.detail}",
        _STATUS_STYLES[result.status],
    )


def _print_replay_totals(results: list["Replayed"], unavailable: dict[str, str], any_stored: bool) -> None:
    say("" if any_stored else "No case went wrong in this report, so there is nothing to replay.")
    counts: dict[tuple[str, str], Counter[str]] = {}
    for result in results:
        counts.setdefault((result.target, result.verdict), Counter())[result.status] += 1
    for (target, verdict), count in counts.items():
        rest = ", ".join(f"{status}: {number:,}" for status, number in count.items() if status != "reproduces")
        text = f"{target}: {count['reproduces']:,} of {count.total():,} stored {verdict} cases reproduce"
        say(f"{text} ({rest})." if rest else f"{text}.", "bold")
    for name, reason in unavailable.items():
        say(f"{name}: Not tested. {reason}", "dim")


@click.command("compare", short_help="Compare two reports, or group a folder of them.")
@click.argument("paths", metavar="REPORT...", nargs=-1, required=True, type=FILE)
@click.option("--all", "in_full", is_flag=True, help="Do not shorten long lists.")
@_json_option
def compare_command(paths: tuple[Path, ...], in_full: bool, as_json: bool) -> None:
    """Say what differs between two reports, or group a folder of them by their findings."""
    from gpudiag.cli.comparison import print_comparison, print_fleet
    from gpudiag.report.archive.folders import report_files
    from gpudiag.report.compare.fleet import group_reports
    from gpudiag.report.compare.pair import compare_runs

    if len(paths) == 2 and all(report_files([path]) == [path] for path in paths):
        comparison = compare_runs(*map(read_bundle, paths))
        return print_json(comparison) if as_json else print_comparison(comparison, paths, in_full)
    if len(paths) == 1 and report_files(paths) == list(paths):
        read_report(paths[0])
        raise BadInput("There is nothing to compare one report with. Name a second one, or a folder of them.")
    fleet = group_reports(paths)
    if not fleet.reports:
        raise BadInput(next(iter(fleet.unreadable.values()), f"There is no report in {paths[0]}."))
    return print_json(fleet) if as_json else print_fleet(fleet, in_full)


@click.command("repro", short_help="Write a reproducer that needs no gpudiag.")
@click.argument("path", metavar="REPORT", type=FILE)
@click.argument("case")
@click.option("--as", "kind", type=click.Choice(["html", "piglit"], False), required=True, help="The kind of file.")
@click.option("-o", "--output", type=FILE, required=True, metavar="FILE", help="Where to write it.")
@click.option("--target", metavar="T", help="The report's target to take the case from; by default, the worst.")
def repro_command(path: Path, case: str, kind: "Kind", output: Path, target: str | None) -> None:
    """Write a reproducer that needs no gpudiag: a WebGL 2 page, or a piglit .shader_test."""
    from gpudiag.report.reproducers.export import reproducer

    if output.resolve() == path.resolve():
        raise BadInput(f"{output} is the report itself. Choose another file.")
    save(output, reproducer(read_bundle(path), case, kind, target).encode())
    say(f"Wrote {output}", stderr=True)


@click.command("recover")
@click.argument("path", metavar="FILE.zip", type=FILE)
def recover_command(path: Path) -> None:
    """Save the report of the latest run that was killed."""
    from gpudiag.report.archive import journal
    from gpudiag.report.bundle import write_bundle
    from gpudiag.wording import tally

    check_writable(path)
    if not (journals := journal.unfinished()):
        raise BadInput("No killed run has left anything to recover.")
    run = journal.recover(journals[0])
    write_bundle(run, path)
    journal.forget(journals[0])
    for target in run.report.targets:
        say(f"{target.id}: {tally(target)}")
    say(f"Wrote {path}")
