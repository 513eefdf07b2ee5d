"""What the workbench shows of one run, whether it has just finished or comes from a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.results import CaseResult, Evidence, Frame
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.oracle.judge import Judged
from gpudiag.oracle.summary import summarise
from gpudiag.running.trial import Attempt, Trial, run_trial
from gpudiag.shader.glsl.directives import ShaderError
from gpudiag.shader.logs import Problem, problems_in
from gpudiag.targets.target import Target
from gpudiag.wording import counted, example_text
from gpudiag.workbench.watch import Watch, Watched, run_watch


@dataclass(frozen=True)
class Source:
    """One pass, as the driver got it."""

    title: str
    text: str
    origins: Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Snapshot:
    result: CaseResult
    info: TargetInfo | None
    frames: Sequence[Judged] = ()
    sources: Sequence[Source] = ()
    paths: Sequence[str] = ()
    problems: Sequence[Problem] = ()
    shipped: bool = True
    attempt: Attempt | None = field(default=None, repr=False)  # None for stored evidence
    watched: Watched | None = None
    watch_problem: str = ""

    @property
    def has_output(self) -> bool:
        return bool(self.frames) and self.frames[-1].frame.role != "input"

    @property
    def inputs(self) -> list[Frame]:
        return [each.frame for each in self.frames if each.frame.role == "input"]

    def input_values(self) -> dict[str, Array]:
        return {frame.tensor: frame.values() for frame in self.inputs}

    def summary(self) -> str:
        result = self.result
        if errors := [problem for problem in self.problems if problem.is_error]:
            return f"It does not compile. {errors[0]}"
        if result.reason:
            return result.reason.strip().partition("\n")[0]
        if result.failures:
            runs = f" in {result.failed_runs} of {result.runs} runs" if result.runs > 1 else ""
            example = f": {example_text(result.example)}" if result.example else "."
            return f"{counted(result.failures, 'wrong value')}{runs}{example}"
        return (
            f"{counted(result.values, 'value')} checked, none wrong." if result.values else "It ran; nothing is judged."
        )


def run_live(target: Target, trial: Trial, watch: Watch | None = None) -> Snapshot:
    attempt = run_trial(target, trial)
    snapshot = _of_attempt(attempt)
    if not watch or not snapshot.has_output:
        return snapshot
    try:
        return replace(snapshot, watched=run_watch(target, attempt, watch))
    except (BadInput, Unsupported) as problem:
        return replace(snapshot, watch_problem=str(problem))


def _of_attempt(attempt: Attempt) -> Snapshot:
    prepared, outcome, problem = attempt.prepared, attempt.outcome, attempt.problem
    if isinstance(problem, ShaderError):
        problems = [Problem(problem.problem, problem.path, problem.line)]
        return Snapshot(attempt.result, attempt.info, problems=problems, attempt=attempt)
    if not prepared or not outcome:
        return Snapshot(attempt.result, attempt.info, attempt=attempt)
    sources = [
        Source(step.title or f"pass {number}", shader.text, shader.origins)
        for number, (step, shader) in enumerate(zip(prepared.plan.steps, prepared.shaders, strict=True), 1)
    ]
    refused = outcome.status == "rejected"
    return Snapshot(
        attempt.result,
        attempt.info,
        attempt.frames,
        sources,
        list(dict.fromkeys(path for shader in prepared.shaders for path in shader.paths)),
        _problems([each.log for each in outcome.passes] + [outcome.message] * refused, sources, refused),
        attempt.trial.case.check.shipped and not any(shader.edited for shader in prepared.shaders),
        attempt,
    )


def from_evidence(evidence: Evidence, result: CaseResult | None, info: TargetInfo | None) -> Snapshot:
    """With no `result`, as for a finding's minimal case, the stored bounds give the verdict."""
    frames = [Judged.from_stored(frame) for frame in evidence.frames]
    titles = {each.frame.step: each.frame.title for each in reversed(frames)}
    sources = [
        Source(titles.get(step, f"pass {step + 1}"), each.source, origins)
        for step, (each, origins) in enumerate(zip(evidence.job.passes, evidence.origins, strict=False))
    ]
    ran = bool(frames) and frames[-1].frame.role != "input"
    if ran and not result:
        result = summarise(evidence.case, frames, not evidence.case.startswith("experiment."), texelwise=False)
    result = result or CaseResult(evidence.case, "skipped", 0, "The job did not finish.")
    problems = _problems(evidence.logs, sources, not ran and result.verdict in ("fault", "mismatch"))
    # A file's own lines come after what it includes, so the last is the pass's entry.
    paths = dict.fromkeys(path for source in sources for path, _ in reversed(source.origins))
    return Snapshot(result, info, frames, sources, list(paths), problems, result.verdict != "mismatch")


def _problems(logs: Sequence[str], sources: Sequence[Source], last_refused: bool) -> list[Problem]:
    found = (
        problems_in(log, source.origins, last_refused and step == len(logs) - 1)
        for step, (log, source) in enumerate(zip(logs, sources, strict=False))
    )
    return sorted(dict.fromkeys(problem for each in found for problem in each), key=lambda each: not each.is_error)
