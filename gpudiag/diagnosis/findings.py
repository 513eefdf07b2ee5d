"""Findings from verdicts alone, by topic: for a sweep, or a run that was killed before its diagnosis."""

from collections.abc import Mapping, Sequence

from gpudiag.checks.check import Case, Topic
from gpudiag.results import WORST_FIRST, CaseResult, Finding, Verdict
from gpudiag.wording import MEANINGS

_TITLES = {"fault": "{} goes wrong", "crash": "{} crashes or hangs the driver"}


def findings(results: Sequence[CaseResult], cases: Mapping[str, Case]) -> list[Finding]:
    groups: dict[tuple[Verdict, Topic], list[CaseResult]] = {}
    for result in results:
        if result.verdict not in ("pass", "skipped"):
            groups.setdefault((result.verdict, _topic(result.verdict, cases[result.id])), []).append(result)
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


def _topic(verdict: Verdict, case: Case) -> Topic:
    """A case's own topic says what its quirk breaks, and may call it allowed."""
    if verdict not in _TITLES:
        return case.topic
    return Topic(_TITLES[verdict].format(case.check.name), f"In these cases {MEANINGS[verdict]}.")


def worst_first(finding: Finding) -> tuple[int, bool]:
    return WORST_FIRST.index(finding.verdict), finding.quiet
