"""Says of each finding which references, and which other targets, have it too."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from gpudiag.diagnosis.references import Reference, check_name, shipped_references
from gpudiag.model.results import Finding, TargetReport
from gpudiag.session import Run
from gpudiag.wording import counted, listed

_ON_NONE = "Seen on none of the references"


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
