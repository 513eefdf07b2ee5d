"""Says of each finding which references, and which other targets, have it too."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from gpudiag.diagnosis.references import Reference, shipped_references
from gpudiag.model.ids import CaseId
from gpudiag.model.results import Finding, TargetReport
from gpudiag.session import Run
from gpudiag.wording import counted, listed


def _shows(reference: Reference, finding: Finding) -> bool:
    """A key depends on how far the diagnosis got, so most of the same cases going the same way also counts."""
    alike = sum(reference.wrong.get(case) == finding.verdict for case in finding.cases)
    return finding.key in reference.findings or 2 * alike > len(finding.cases)


def against_references(finding: Finding, references: Sequence[Reference]) -> Finding:
    """Unchanged where no reference ran the finding's check, or where the finding is not the driver's doing."""
    known = [each for each in references if CaseId.parse(finding.cases[0]).check in each.checks]
    if not known or finding.verdict not in ("crash", "fault", "quirk"):
        return finding
    apis: dict[str, list[str]] = {}
    for each in known:
        if _shows(each, finding):
            apis.setdefault(each.name, []).append(each.api)
    if apis:
        names = listed([f"{name} ({', '.join(seen)})" for name, seen in apis.items()])
        share = f"{sum(map(len, apis.values()))} of {counted(len(known), 'reference')}"
        return replace(finding, elsewhere=f"Also seen on {share}: {names}.")
    names = listed(list(dict.fromkeys(each.name for each in known)))
    likely = f"Seen on none of the references ({names}), so it is a likely cause if only this machine goes wrong."
    return replace(finding, elsewhere=likely, rare=True)


def with_references(run: Run) -> Run:
    """Fills in each finding's `elsewhere` and `rare`, unless they are there already."""

    def annotated(target: TargetReport, finding: Finding) -> Finding:
        if finding.elsewhere:
            return finding
        having = (each for each in run.report.targets if finding.key in (other.key for other in each.findings))
        others = [each.id for each in having if each is not target]
        here = f"On this machine also on {listed(others)}." if others else ""
        placed = against_references(finding, shipped_references())
        return replace(placed, elsewhere=f"{placed.elsewhere} {here}".strip())

    targets = [
        replace(target, findings=[annotated(target, finding) for finding in target.findings])
        for target in run.report.targets
    ]
    return dataclasses.replace(run, report=replace(run.report, targets=targets))
