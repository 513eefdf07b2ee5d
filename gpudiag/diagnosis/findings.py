"""Findings from verdicts alone, by topic: for a sweep, or a run that was killed before its diagnosis."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from gpudiag.checks.check import Case, Topic
from gpudiag.diagnosis.references import spoils_operator
from gpudiag.model.ids import CaseId, Manner, failure_key, quirk_key
from gpudiag.model.results import CaseResult, Finding, Verdict
from gpudiag.wording import MEANINGS, spoiling_title, worst_first

_TITLES = {
    "fault": "{} goes wrong",
    "crash": "{} crashes or hangs the driver",
    "error": "gpudiag failed on {}",
}


class Subject(Struct, frozen=True):
    """What a finding needs of a case. A journal keeps it, since an experiment may be gone when the journal is read."""

    topic: Topic
    clause: str
    spoils_operator: bool  # if it is a quirk

    @classmethod
    def of(cls, case: Case) -> "Subject":
        return cls(case.topic, case.check.clause, spoils_operator(case))


def findings(results: Sequence[CaseResult], subjects: Mapping[str, Subject]) -> list[Finding]:
    """`subjects` are by case id."""
    groups: dict[tuple[Verdict, Topic, bool], list[CaseResult]] = {}
    for result in results:
        if result.verdict not in ("pass", "skipped"):
            subject = subjects[result.id]
            spoiling = result.verdict == "quirk" and subject.spoils_operator
            groups.setdefault((result.verdict, topic_of(result, subject.topic), spoiling), []).append(result)
    found = []
    for (verdict, topic, spoiling), group in groups.items():
        checks = tuple(dict.fromkeys(CaseId.parse(result.id).check for result in group))
        manner: Manner = "died" if verdict == "crash" else "values" if group[0].values else "refused"
        finding = Finding(
            key=quirk_key(topic.key, spoiling) if verdict == "quirk" else failure_key(verdict, manner, (), checks[0]),
            title=spoiling_title(topic.title, checks) if spoiling else topic.title,
            verdict=verdict,
            cases=tuple(result.id for result in group),
            workarounds=(),
            breaks=topic.breaks,
            clause=subjects[group[0].id].clause,
            example=group[0].example,
            quiet=topic.quiet and verdict == "quirk",
            spoils=checks if spoiling else (),
            location=group[0].location,
        )
        found.append(finding)
    return sorted(found, key=worst_first)


def topic_of(result: CaseResult, own: Topic) -> Topic:
    """What to call a case before its diagnosis. Its own topic names its quirk, and would make a fault read as one."""
    if (verdict := result.verdict) not in _TITLES:
        return own
    return Topic(_TITLES[verdict].format(CaseId.parse(result.id).check), f"In these cases {MEANINGS[verdict]}.")
