"""A report, for a person at a terminal."""

from gpudiag import wording
from gpudiag.cli.terminal import VERDICT_STYLES, say
from gpudiag.results import Finding, Report, TargetReport


def print_summary(report: Report) -> None:
    if report.targets and all(target.software for target in report.targets):
        say(wording.SOFTWARE_ONLY, "bold")
    for target in report.targets:
        _print_target(target)
    say()
    for target in report.targets:
        verdict = wording.target_verdict(target)
        say(f"{target.id}: {wording.headline(verdict)}", VERDICT_STYLES[verdict])
    for name, reason in report.untested.items():
        say(f"{name}: Not tested. {reason}", "dim")


def _print_target(target: TargetReport) -> None:
    say()
    say(f"{target.id}: {target.renderer}, {target.info.driver}", "bold underline")
    say(wording.tally(target), indent=2)
    for reason, count in wording.skip_reasons(target):
        say(f"{count:,} skipped: {reason}", "dim", 2)
    for finding in target.findings:
        _print_finding(finding)
    if target.profile:
        say()
        say("Measured profile", "bold", 2)
    for name, fact in target.profile.items():
        say(f"{name}: {fact}", indent=4)


def _print_finding(finding: Finding) -> None:
    say()
    style = "dim" if finding.quiet else VERDICT_STYLES[finding.verdict]
    say(f"{finding.verdict}: {finding.title} ({wording.counted(len(finding.cases), 'case')})", style, 2)
    say(finding.breaks, indent=4)
    if finding.example:
        say(f"For example, {wording.example_text(finding.example)}.", indent=4)
    say(finding.cases[0], "dim", 4)
