"""Findings from verdicts alone, by topic: for a run that was killed before its diagnosis."""

from collections.abc import Mapping, Sequence

from gpudiag.checks.check import Case, Topic
from gpudiag.results import WORST_FIRST, CaseResult, Finding, Verdict


def findings(results: Sequence[CaseResult], cases: Mapping[str, Case]) -> list[Finding]:
    groups: dict[tuple[Verdict, Topic], list[CaseResult]] = {}
    for result in results:
        if result.verdict not in ("pass", "skipped"):
            groups.setdefault((result.verdict, cases[result.id].topic), []).append(result)
    found = [
        Finding(
            topic.title,
            verdict,
            tuple(result.id for result in group),
            (),
            topic.breaks,
            cases[group[0].id].check.clause,
            group[0].example,
            topic.quiet and verdict == "quirk",
        )
        for (verdict, topic), group in groups.items()
    ]
    return sorted(found, key=worst_first)


def worst_first(finding: Finding) -> tuple[int, bool]:
    return WORST_FIRST.index(finding.verdict), finding.quiet
