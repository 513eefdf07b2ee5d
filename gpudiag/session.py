"""A whole run, on any number of targets: the one route that both the command line and the window take."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from gpudiag.checks.check import Case
from gpudiag.diagnosis.findings import findings
from gpudiag.glsl.library import SHIPPED, Library
from gpudiag.results import DEFAULT_SEED, CaseResult, Evidence, Report, TargetReport
from gpudiag.running.suite import run_trials
from gpudiag.running.trial import DEFAULT_TIMEOUT, Attempt, Trial
from gpudiag.targets.target import Target, TargetInfo

Listener = Callable[[TargetInfo, CaseResult, Evidence | None], None]
DiagnosisListener = Callable[
    [TargetInfo, int, int], None
]  # how many of the cases that went wrong are explained, of all


@dataclass(frozen=True)
class Run:
    """A finished run, or one that was opened from a report."""

    report: Report
    evidence: Mapping[tuple[str, str], Evidence]  # by target id and case id, for every case that went wrong


@dataclass(frozen=True)
class Request:
    cases: Sequence[Case]
    seed: int = DEFAULT_SEED
    library: Library = SHIPPED
    timeout: float = DEFAULT_TIMEOUT
    untested: Mapping[str, str] = field(default_factory=dict)  # targets that were wanted, and why they are missing


def run_checks(
    targets: Sequence[Target],
    request: Request,
    on_result: Listener = lambda info, result, evidence: None,
    cancel: threading.Event | None = None,
    on_diagnosis: DiagnosisListener = lambda info, done, total: None,
) -> Run:
    """Calls `on_result` from other threads. To end at once, set `cancel` and close the targets."""
    cancel = cancel or threading.Event()
    evidence: dict[tuple[str, str], Evidence] = {}

    def check(target: Target) -> TargetReport:
        return _check_target(target, request, evidence, on_result, cancel)

    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(check, targets))
    edits = dict(request.library.edits)
    return Run(Report(seed=request.seed, targets=reports, untested=dict(request.untested), edits=edits), evidence)


def _check_target(
    target: Target,
    request: Request,
    evidence: dict[tuple[str, str], Evidence],
    on_result: Listener,
    cancel: threading.Event,
) -> TargetReport:
    info = target.info
    results = {case.id: CaseResult(case.id, "skipped", 0, "The run was cancelled.") for case in request.cases}

    def record(attempt: Attempt) -> None:
        result = results[attempt.result.id] = attempt.result
        kept = None if result.verdict in ("pass", "skipped") else attempt.evidence()
        if kept:
            evidence[info.id, result.id] = kept
        on_result(info, result, kept)

    trials = [Trial(case, request.seed, request.library, timeout=request.timeout) for case in request.cases]
    run_trials(target, trials, record, cancel)
    cases = list(results.values())
    return TargetReport(
        id=info.id,
        renderer=info.renderer,
        software=info.software,
        cases=cases,
        findings=findings(cases, {case.id: case for case in request.cases}),
        profile={name: fact for case in cases for name, fact in case.facts.items()},
        info=info,
    )
