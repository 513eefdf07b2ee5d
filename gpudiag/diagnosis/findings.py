"""Groups the cases that went wrong into findings."""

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
    return sorted(found, key=lambda finding: (WORST_FIRST.index(finding.verdict), finding.quiet))
