"""report.html: one page with no script, which loads nothing."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gpudiag import wording
from gpudiag.model.evidence import Evidence
from gpudiag.model.ids import CaseId
from gpudiag.model.results import CaseResult, Finding, Report, TargetReport, Verdict, worst
from gpudiag.report.render import environment
from gpudiag.report.render.heatmap import COLOURS, LaneMap, lane_maps
from gpudiag.report.render.templates import render
from gpudiag.session import Run
from gpudiag.sweep import table


@dataclass(frozen=True)
class _Card:
    finding: Finding
    maps: list[LaneMap]
    caption: str
    source: str


@dataclass(frozen=True)
class _Family:
    name: str
    verdict: Verdict
    counts: Counter[Verdict]
    checks: dict[str, list[list[CaseResult]]]  # for each check, its cases on each target


def report_html(run: Run) -> str:
    report = run.report
    cards = {
        target.id: [_card(each, run.evidence.get((target.id, each.cases[0]))) for each in target.findings]
        for target in report.targets
    }
    families = _families(report)
    return render(
        "report.html",
        report=report,
        cards=cards,
        families=families,
        skipped=_skipped,
        wording=wording,
        facts=environment,
        colours=COLOURS,
        sweep_table=table,
    )


def _card(finding: Finding, evidence: Evidence | None) -> _Card:
    if not evidence:
        return _Card(finding, [], "", "")
    with np.errstate(all="ignore"):
        shown = max((frame for frame in evidence.frames if frame.bounds), key=lambda each: each.grade, default=None)
    passes = evidence.job.passes
    if not shown:
        return _Card(finding, [], "", passes[min(len(evidence.logs), len(passes)) - 1].module.text)
    grid = shown.layout.grid
    caption = f"{shown.title}, {grid.width} by {grid.rows} texels"
    caption += ": the worst texels of a larger run" if evidence.kept_texels else ""
    return _Card(finding, lane_maps(shown), caption, passes[shown.step or 0].module.text)


def _skipped(target: TargetReport) -> dict[str, list[str]]:
    by_reason: dict[str, list[str]] = {}
    for case in target.cases:
        if case.verdict == "skipped":
            by_reason.setdefault(case.reason, []).append(case.id)
    return by_reason


def _families(report: Report) -> list[_Family]:
    families: dict[str, dict[str, list[list[CaseResult]]]] = {}
    for column, target in enumerate(report.targets):
        for case in target.cases:
            case_id = CaseId.parse(case.id)
            name, checks = case_id.check, families.setdefault(case_id.family, {})
            if name not in checks:
                checks[name] = [[] for _ in report.targets]
            checks[name][column].append(case)
    counts = {
        name: Counter(case.verdict for columns in checks.values() for cases in columns for case in cases)
        for name, checks in families.items()
    }
    return [_Family(name, worst(counts[name]), counts[name], checks) for name, checks in sorted(families.items())]
