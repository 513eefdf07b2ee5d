"""Profiles measured on known drivers. A quirk that none of them has is the likely cause of a user's trouble."""

import dataclasses
from collections.abc import Sequence
from functools import cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gpudiag.paths import RESOURCES
from gpudiag.results import Finding, TargetReport, Verdict
from gpudiag.session import Run
from gpudiag.wording import counted, listed

REFERENCES = RESOURCES / "references"
_ON_NONE = "Seen on none of the references"


class Reference(Struct, frozen=True):
    name: str
    version: str  # of gpudiag
    api: str
    renderer: str
    driver: str
    profile: dict[str, str]
    findings: list[tuple[Verdict, str]]  # with the title
    wrong: dict[str, Verdict]  # by case id
    checks: list[str]  # those that ran


def reference_of(target: TargetReport, name: str, version: str) -> Reference:
    findings = sorted({(finding.verdict, finding.title) for finding in target.findings})
    checks = sorted({check_name(case.id) for case in target.cases if case.values or case.verdict == "crash"})
    info = target.info
    wrong: dict[str, Verdict] = {
        case.id: case.verdict for case in target.cases if case.verdict not in ("pass", "skipped")
    }
    return Reference(name, version, info.api, info.renderer, info.driver, target.profile, findings, wrong, checks)


def check_name(case_id: str) -> str:
    return case_id.partition(":")[0]


@cache
def shipped_references() -> tuple[Reference, ...]:
    return tuple(msgspec.json.decode(path.read_bytes(), type=Reference) for path in sorted(REFERENCES.glob("*.json")))


def _shows(reference: Reference, finding: Finding) -> bool:
    """A title depends on how far the diagnosis got, so most of the same cases going the same way also counts."""
    alike = sum(reference.wrong.get(case) == finding.verdict for case in finding.cases)
    return (finding.verdict, finding.title) in reference.findings or 2 * alike > len(finding.cases)


def seen_on_text(finding: Finding, references: Sequence[Reference] | None = None) -> str:
    """Empty where no reference ran the finding's check, or where the finding is not the driver's doing."""
    check = check_name(finding.cases[0])
    known = [each for each in (shipped_references() if references is None else references) if check in each.checks]
    if not known or finding.verdict in ("mismatch", "error"):
        return ""
    apis: dict[str, list[str]] = {}
    for each in known:
        if _shows(each, finding):
            apis.setdefault(each.name, []).append(each.api)
    if apis:
        names = listed([f"{name} ({', '.join(seen)})" for name, seen in apis.items()])
        return f"Also seen on {sum(map(len, apis.values()))} of {counted(len(known), 'reference')}: {names}."
    names = listed(list(dict.fromkeys(each.name for each in known)))
    return f"{_ON_NONE} ({names}), so it is a likely cause if only this machine goes wrong."


def is_unusual(finding: Finding) -> bool:
    return finding.elsewhere.startswith(_ON_NONE)


def with_references(run: Run) -> Run:
    """Fills in each finding's `elsewhere`, unless it is there already."""

    def annotated(target: TargetReport, finding: Finding) -> Finding:
        same = (finding.verdict, finding.title)
        others = [
            other.id
            for other in run.report.targets
            if other is not target and any((each.verdict, each.title) == same for each in other.findings)
        ]
        here = f"On this machine also on {listed(others)}." if others else ""
        return finding if finding.elsewhere else replace(finding, elsewhere=f"{seen_on_text(finding)} {here}".strip())

    targets = [
        replace(target, findings=[annotated(target, finding) for finding in target.findings])
        for target in run.report.targets
    ]
    return dataclasses.replace(run, report=replace(run.report, targets=targets))
