"""A comparison, or a folder's groups, for a person at a terminal."""

from collections.abc import Sequence
from pathlib import Path

from gpudiag.cli.terminal import VERDICT_STYLES, say
from gpudiag.report.compare.fleet import Fleet
from gpudiag.report.compare.pair import Comparison, Difference, TargetComparison, lane_text
from gpudiag.wording import counted, listed

_MOST_LINES = 12


def _section(heading: str, lines: Sequence[str], in_full: bool, indent: int = 2) -> None:
    if not lines:
        return
    shown = lines if in_full or len(lines) <= _MOST_LINES + 1 else lines[:_MOST_LINES]
    say(heading, "bold", indent)
    for line in shown:
        say(line, indent=indent + 2)
    if len(shown) < len(lines):
        say(f"and {len(lines) - len(shown):,} more, which --all lists", "dim", indent + 2)


def _changes(differences: Sequence[Difference]) -> list[str]:
    return [f"{each.name}: {each.first or 'none'} -> {each.second or 'none'}" for each in differences]


def print_comparison(comparison: Comparison, paths: Sequence[Path], in_full: bool) -> None:
    say(f"{paths[0]} -> {paths[1]}", "bold")
    _section("System", _changes(comparison.system), in_full)
    for target in comparison.targets:
        _print_target(target, in_full)
    for path, alone in zip(paths, (comparison.only_first, comparison.only_second), strict=True):
        if alone:
            say(f"\nOnly {path} has {listed(alone)}.")


def _print_target(target: TargetComparison, in_full: bool) -> None:
    say()
    say(target.first if target.first == target.second else f"{target.first} -> {target.second}", "bold underline")
    _section("Environment", _changes(target.environment), in_full)
    _section("Findings", _changes(target.findings), True)
    _section("Profile", _changes(target.profile), in_full)
    _section("Verdicts", _changes(target.verdicts), in_full)
    _section("Lanes", [f"{each.case}: {lane_text(each)}" for each in target.lanes], in_full)
    _section("Same verdict, other bits", target.other_bits if in_full else [], in_full)
    say(
        f"Of {counted(target.shared_cases, 'case')} in both, {len(target.verdicts):,} changed verdict "
        f"and {len(target.other_bits):,} more changed bits.",
        indent=2,
    )


def print_fleet(fleet: Fleet, in_full: bool) -> None:
    say(f"{counted(fleet.reports, 'report')} in {counted(len(fleet.groups), 'group')} with the same findings", "bold")
    for number, group in enumerate(fleet.groups, 1):
        files: dict[str, list[str]] = {}
        for member in group.members:
            files.setdefault(member.file, []).append(member.target)
        own = [finding for finding in group.findings if finding not in fleet.common]
        nothing = "only those of all" if group.findings else "none"
        if group.verdict == "skipped" and not group.incomplete:
            nothing = "nothing was tested"
        state = (
            f"{group.verdict}, incomplete (it ended early, or left cases out)" if group.incomplete else group.verdict
        )
        say()
        say(f"Group {number}: {state}, in {counted(len(files), 'report')}", VERDICT_STYLES[group.verdict])
        _section("Findings", own or [nothing], in_full)
        _section("GPU and driver", [f"{count:,} x {stack}" for stack, count in group.stacks.items()], in_full)
        _section("Reports", [f"{file} ({', '.join(targets)})" for file, targets in files.items()], in_full)
    say()
    for spread in fleet.findings:
        if in_full or not spread.finding.startswith("quirk"):
            stacks = [f"{count:,} of {total:,} on {stack}" for stack, (count, total) in spread.stacks.items()]
            _section(spread.finding, stacks, in_full, 0)
    _section("Findings of all", fleet.common, in_full, 0)
    _section("Left out", list(fleet.unreadable.values()), True, 0)
