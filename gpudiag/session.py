"""A whole run, on any number of targets: the one route that both the command line and the window take."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from gpudiag.checks.check import Case
from gpudiag.diagnosis.diagnose import diagnose
from gpudiag.diagnosis.differences import compare_targets
from gpudiag.experiments.experiment import ExperimentCheck
from gpudiag.experiments.sources import HEADER_SUFFIXES
from gpudiag.model.evidence import Evidence
from gpudiag.model.job import Job
from gpudiag.model.results import DEFAULT_SEED, CaseResult, Report, TargetReport
from gpudiag.model.target import TargetInfo
from gpudiag.running.attempt import DEFAULT_TIMEOUT, Attempt, Trial
from gpudiag.running.parallel import in_parallel
from gpudiag.running.processes import processes_for, run_in_processes
from gpudiag.running.runner import Runner
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.system import describe_system
from gpudiag.targets.discovery import side_by_side
from gpudiag.targets.target import ShowsProgress, Target

Listener = Callable[[TargetInfo, CaseResult, Evidence | None], None]
# How many of the cases that went wrong are explained, of all.
DiagnosisListener = Callable[[TargetInfo, int, int], None]


@dataclass(frozen=True)
class Run:
    """A finished run, or one that was opened from a report."""

    report: Report
    # By target id and case id, for experiments and every case that went wrong; also under the keys in each `Minimal`.
    evidence: Mapping[tuple[str, str], Evidence]


@dataclass(frozen=True)
class Request:
    cases: Sequence[Case]
    seed: int = DEFAULT_SEED
    library: Library = SHIPPED
    timeout: float = DEFAULT_TIMEOUT
    untested: Mapping[str, str] = field(default_factory=dict)  # targets that were wanted, and why they are missing
    left_out: int = 0  # cases that --only did not choose

    def edits(self, compiled: Collection[str] = ()) -> dict[str, str]:
        """For a report. A header that was named only in a dead branch may be anybody's C, and no shader at all."""
        return {
            path: text
            for path, text in self.library.edits
            if path in compiled or not path.lower().endswith(HEADER_SUFFIXES)
        }

    def cases_for(self, info: TargetInfo) -> list[Case]:
        """The window's own context runs the kernels; the probes would only repeat `gl`, a job at a time."""
        return [case for case in self.cases if info.api != "window" or case.check.kind == "kernel"]


def run_checks(
    targets: Sequence[Target],
    request: Request,
    on_result: Listener = lambda info, result, evidence: None,
    cancel: threading.Event | None = None,
    on_diagnosis: DiagnosisListener = lambda info, done, total: None,
) -> Run:
    """Calls the listeners from other threads. To end at once, set `cancel` and close the targets."""
    session = _Session(request, on_result, on_diagnosis, cancel or threading.Event())
    gpus = side_by_side(targets)
    turns = in_parallel(lambda sharing, _: [session.check(target) for target in sharing], gpus, len(gpus))
    by_id = {report.id: report for reports in turns for report in reports}
    reports = [by_id[target.info.id] for target in targets]
    session.compare(reports)
    report = Report(
        seed=request.seed,
        targets=reports,
        untested=dict(request.untested),
        edits=request.edits(session.compiled),
        system=describe_system(),
    )
    return Run(report, session.evidence)


def _digest(attempt: Attempt) -> tuple[Attempt, Evidence | None]:
    wanted = attempt.result.verdict not in ("pass", "skipped") or attempt.case.check.authority == "author"
    return attempt.without_data(), attempt.evidence() if wanted else None


def _start_slots(target: Target, timeout: float) -> None:
    """While other processes run the suite, an empty job starts each worker that the diagnosis will need."""
    for slot in range(1, target.slots):
        threading.Thread(target=target.run, args=(Job({}, ()), timeout, slot), daemon=True).start()


@dataclass(frozen=True)
class _Session:
    request: Request
    on_result: Listener
    on_diagnosis: DiagnosisListener
    cancel: threading.Event
    evidence: dict[tuple[str, str], Evidence] = field(default_factory=dict)
    compiled: set[str] = field(default_factory=set)  # the paths of the files that went into a job

    def check(self, target: Target) -> TargetReport:
        info, request = target.info, self.request
        cases = request.cases_for(info)
        trials = [Trial(case, request.seed, request.library, timeout=request.timeout) for case in cases]
        seen: dict[Case, Attempt] = {}

        def record(digest: tuple[Attempt, Evidence | None]) -> None:
            attempt, kept = digest
            result, seen[attempt.case] = attempt.result, attempt
            self.compiled.update(*(shader.paths for shader in (attempt.prepared.shaders if attempt.prepared else ())))
            if kept:
                self.evidence[info.id, result.id] = kept
            if isinstance(target, ShowsProgress):
                target.show_progress(len(seen), len(cases))
            self.on_result(info, result, kept)

        if processes := processes_for(target, trials):
            _start_slots(target, request.timeout)
            run_in_processes(target, trials, processes, _digest, record, self.cancel)
        remaining = [trial for trial in trials if trial.case not in seen]
        runner = Runner(target, self.cancel)
        runner.run_all(remaining, lambda attempt: record(_digest(attempt)))
        attempts = [seen[case] for case in cases if case in seen]
        diagnosis = diagnose(runner, attempts, request.seed, partial(self.on_diagnosis, info))
        self.evidence.update({(info.id, key): evidence for key, evidence in diagnosis.evidence.items()})
        results = [
            seen[case].result
            if case in seen
            else CaseResult(case.id, "skipped", 0, "The run was cancelled.", unreached=True)
            for case in cases
        ]
        return TargetReport(
            id=info.id,
            renderer=info.renderer,
            software=info.software,
            cases=results,
            findings=diagnosis.findings,
            profile={name: fact for result in results for name, fact in result.facts.items()},
            info=info,
            left_out=request.left_out,
        )

    def compare(self, reports: Sequence[TargetReport]) -> None:
        """Settles the verdicts of an experiment with outputs that have no expected values."""
        for case in self.request.cases:
            if not isinstance(case.check, ExperimentCheck) or not case.check.compared:
                continue
            places = {
                report.id: (report, at)
                for report in reports
                for at, result in enumerate(report.cases)
                if result.id == case.id and result.verdict == "pass"
            }
            outputs = {name: (report.cases[at], self.evidence[name, case.id]) for name, (report, at) in places.items()}
            for name, (result, evidence, finding) in compare_targets(case.check, outputs).items():
                report, at = places[name]
                report.cases[at], self.evidence[name, case.id] = result, evidence
                report.findings += [finding] if finding else []
