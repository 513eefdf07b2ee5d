"""Findings from verdicts alone, by topic: for a sweep, or a run that was killed before its diagnosis."""

from collections.abc import Mapping, Sequence

from gpudiag.checks.check import Case, Topic
from gpudiag.diagnosis.references import spoils_operator
from gpudiag.model.results import CaseResult, Finding, Verdict
from gpudiag.wording import MEANINGS, spoiling_title, worst_first

_TITLES = {
    "fault": "{} goes wrong",
    "crash": "{} crashes or hangs the driver",
    "error": "gpudiag failed on {}",
}


def findings(results: Sequence[CaseResult], cases: Mapping[str, Case]) -> list[Finding]:
    groups: dict[tuple[Verdict, Topic, bool], list[CaseResult]] = {}
    for result in results:
        if result.verdict not in ("pass", "skipped"):
            case = cases[result.id]
            spoiling = result.verdict == "quirk" and spoils_operator(case)
            groups.setdefault((result.verdict, topic_of(result.verdict, case), spoiling), []).append(result)
    found = []
    for (verdict, topic, spoiling), group in groups.items():
        spoils = tuple(dict.fromkeys(cases[result.id].check.name for result in group)) if spoiling else ()
        finding = Finding(
            title=spoiling_title(topic.title, spoils) if spoils else topic.title,
            verdict=verdict,
            cases=tuple(result.id for result in group),
            workarounds=(),
            breaks=topic.breaks,
            clause=cases[group[0].id].check.clause,
            example=group[0].example,
            quiet=topic.quiet and verdict == "quirk",
            spoils=spoils,
        )
        found.append(finding)
    return sorted(found, key=worst_first)


def topic_of(verdict: Verdict, case: Case) -> Topic:
    """What to call a case before its diagnosis. Its own topic names its quirk, and would make a fault read as one."""
    if verdict not in _TITLES:
        return case.topic
    return Topic(_TITLES[verdict].format(case.check.name), f"In these cases {MEANINGS[verdict]}.")
