"""A report, for a person at a terminal: faults in full, quirks in brief, and the answer for each target last."""

from gpudiag import wording
from gpudiag.cli.terminal import VERDICT_STYLES, say
from gpudiag.model.results import Finding, Report, TargetReport
from gpudiag.sweep import table

_SKIP_REASONS = 3
_NOTED_CASES = 8


def print_summary(report: Report) -> None:
    if report.targets and all(target.software for target in report.targets):
        say(wording.SOFTWARE_ONLY, "bold")
    explained: set[str] = set()
    for target in report.targets:
        _print_target(target, explained)
    say()
    for target in report.targets:
        verdict = wording.target_verdict(target)
        say(f"{target.id}: {wording.headline([target])}", VERDICT_STYLES[verdict])
    for name, reason in report.untested.items():
        say(f"{name}: Not tested. {reason}", "dim")


def _print_target(target: TargetReport, explained: set[str]) -> None:
    say()
    say(f"{target.id}: {target.renderer}, {target.info.driver}", "bold underline")
    say(wording.tally(target), indent=2)
    reasons = wording.skip_reasons(target)
    for reason, count in reasons[:_SKIP_REASONS]:
        say(f"{count:,} skipped: {reason}", "dim", 2)
    if others := sum(count for _, count in reasons[_SKIP_REASONS:]):
        say(f"{others:,} skipped for other reasons, which --json lists.", "dim", 2)
    for case in target.cases if len(target.cases) <= _NOTED_CASES else ():
        if case.note:
            say(f"{case.id}: {case.note}", "dim", 2)
    _print_profile(target)
    _print_sweeps(target)
    # What matters most ends up nearest to the prompt.
    quirks = [finding for finding in target.findings if wording.is_minor(finding)]
    if quirks:
        say()
    for finding in quirks:
        _print_quirk(finding, in_full=len(target.findings) == 1, explained=finding.breaks in explained)
        explained.add(finding.breaks)
    for finding in target.findings:
        if not wording.is_minor(finding):
            say()
            _print_title(finding)
            _print_sections(finding)


def _print_profile(target: TargetReport) -> None:
    if target.profile:
        say()
        say("Measured profile", "bold", 2)
    for name, fact in target.profile.items():
        say(f"{name}: {fact}", "dim", 4)


def _print_sweeps(target: TargetReport) -> None:
    if not any(case.sweep for case in target.cases):
        return
    rows = [table.COLUMNS, *map(table.row, target.cases)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say()
    for cells, style in zip(rows, ["bold", *(VERDICT_STYLES[case.verdict] for case in target.cases)], strict=True):
        say("  ".join(map(str.ljust, cells, widths)).rstrip(), style, 2)
    say(table.footnote(target.cases), "dim", 2)


def _print_title(finding: Finding) -> None:
    style = "dim" if finding.quiet else VERDICT_STYLES[finding.verdict]
    say(f"{finding.verdict}: {finding.title} ({wording.counted(len(finding.cases), 'case')})", style, 2)


def _print_quirk(finding: Finding, in_full: bool, explained: bool) -> None:
    """What a quirk means is said once; its cure is each target's own."""
    _print_title(finding)
    if in_full:
        _print_sections(finding)
        return
    if not finding.quiet and not explained:
        say(finding.breaks, indent=4)
    for cure in finding.workarounds:
        if cure.verified:
            say(f"Verified workaround: {wording.change_text(cure)}", "green", 4)


def _print_sections(finding: Finding) -> None:
    say(finding.cases[0], "dim", 4)
    for heading, text in wording.finding_sections(finding):
        say(heading, "bold", 4)
        for line in text.split("\n"):
            if heading == wording.WORKAROUNDS:
                say(line, "green" if line in wording.cure_claims(finding) else "dim", 6)
            else:
                say(line, indent=6)
