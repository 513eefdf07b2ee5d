"""What the workbench shows of one run, whether it has just finished or comes from a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.results import Authority, CaseResult
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.oracle.judge import summarise
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.trial import run_trial
from gpudiag.shader.logs import Problem, problems_in
from gpudiag.targets.target import Target
from gpudiag.wording import counted, example_text
from gpudiag.workbench.watch import Watch, Watched, run_watch

_SPIRV = "// A SPIR-V module of {:,} bytes, which has no text to show."


@dataclass(frozen=True)
class Source:
    """One pass, as the driver got it."""

    title: str
    text: str
    origins: Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Shown:
    result: CaseResult
    info: TargetInfo | None
    evidence: Evidence | None  # None if there never was a job
    attempt: Attempt | None = field(default=None, repr=False)  # None for stored evidence
    watched: Watched | None = None
    watch_problem: str = ""

    @property
    def frames(self) -> Sequence[Frame]:
        return self.evidence.frames if self.evidence else ()

    @property
    def has_output(self) -> bool:
        return bool(self.evidence and self.evidence.has_output)

    @property
    def inputs(self) -> list[Frame]:
        return self.evidence.inputs if self.evidence else []

    @property
    def authority(self) -> Authority:
        return self.evidence.authority if self.evidence else "specification"

    @cached_property
    def sources(self) -> list[Source]:
        pairs = zip(self.evidence.job.passes, self.evidence.origins, strict=True) if self.evidence else ()
        return [
            Source(step.title or f"pass {number}", step.module.text or _SPIRV.format(len(step.module.code)), origins)
            for number, (step, origins) in enumerate(pairs, 1)
        ]

    @cached_property
    def paths(self) -> list[str]:
        """The files that went in, each pass's entry first."""
        if self.attempt and self.attempt.prepared:
            return list(dict.fromkeys(path for shader in self.attempt.prepared.shaders for path in shader.paths))
        # A file's own lines come after what it includes.
        return list(dict.fromkeys(path for source in self.sources for path, _ in reversed(source.origins)))

    @cached_property
    def problems(self) -> list[Problem]:
        """The errors first."""
        place, logs = self.result.location, self.evidence.logs if self.evidence else ()
        if place and not logs:
            return [Problem(self.result.reason.removeprefix(f"{place.file}:{place.line}: "), place.file, place.line)]
        refused = not self.result.values and self.result.first_wrong_pass is not None
        found = (
            problems_in(log, source.origins, refused and step == len(logs) - 1)
            for step, (log, source) in enumerate(zip(logs, self.sources, strict=False))
        )
        return sorted(dict.fromkeys(problem for each in found for problem in each), key=lambda each: not each.is_error)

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


def run_live(target: Target, trial: Trial, watch: Watch | None = None) -> Shown:
    attempt = run_trial(target, trial)
    shown = Shown(attempt.result, attempt.info, attempt.evidence(whole=True), attempt)
    if not watch or not shown.has_output:
        return shown
    try:
        return replace(shown, watched=run_watch(target, attempt, watch))
    except (BadInput, Unsupported) as problem:
        return replace(shown, watch_problem=str(problem))


def from_evidence(evidence: Evidence, result: CaseResult | None, info: TargetInfo | None) -> Shown:
    """With no `result`, as for a finding's minimal case, the stored bounds give the verdict."""
    if evidence.has_output and not result:
        result = summarise(evidence.case, evidence.frames, evidence.authority)
    return Shown(result or CaseResult(evidence.case, "skipped", 0, "The job did not finish."), info, evidence)
