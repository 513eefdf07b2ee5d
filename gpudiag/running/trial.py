"""Runs one case on one target. Everything that runs a case, from `check` to the editor, comes through here."""

import logging
import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from gpudiag.checks.check import Case
from gpudiag.checks.plan import Plan, Setup, Tensor, math_for
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.job import Outcome, Status
from gpudiag.model.results import DEFAULT_SEED, CaseResult, Evidence, Verdict, worst
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.oracle.judge import Judged, input_frames, judge
from gpudiag.oracle.summary import summarise, worst_first
from gpudiag.running.jobs import Prepared, prepare
from gpudiag.shader.library import SHIPPED, Library
from gpudiag.targets.target import Target

DEFAULT_TIMEOUT = 20.0
_KEPT_VALUES = 256
_VERDICTS: dict[Status, Verdict] = {"crashed": "crash", "hung": "crash", "lost": "crash", "stopped": "skipped"}

log = logging.getLogger(__name__)
_last_pass = threading.local()


@dataclass(frozen=True)
class Trial:
    case: Case
    seed: int = DEFAULT_SEED
    library: Library = SHIPPED
    inputs: Mapping[str, Array] = field(default_factory=dict)  # in place of the check's own, by tensor name
    timeout: float = DEFAULT_TIMEOUT
    company: tuple[str, ...] = ()
    recompile: bool = False

    def plan(self, info: TargetInfo) -> Plan:
        check = self.case.check
        with np.errstate(all="ignore"):
            plan = check.build(Setup(check.name, self.case.axes, info, self.seed, self.inputs, self.company))
        if not self.inputs:
            return plan
        return replace(plan, tensors=[self._overridden(tensor) for tensor in plan.tensors], same_bounds_as=None)

    def prepare(self, info: TargetInfo) -> Prepared:
        """Raises Unsupported or BadInput."""
        return prepare(self.plan(info), self.case.axes, self.library, info, self.recompile)

    def _overridden(self, tensor: Tensor) -> Tensor:
        if tensor.name not in self.inputs:
            return tensor
        if (size := self.inputs[tensor.name].size) != math.prod(tensor.layout.shape):
            raise BadInput(f"{tensor.name!r} needs {math.prod(tensor.layout.shape)} values, not {size}.")
        return replace(tensor, values=self.inputs[tensor.name])


@dataclass(frozen=True)
class Attempt:
    """A trial's result, with everything that led to it. It is large: keep `result` and `evidence()`."""

    trial: Trial
    info: TargetInfo
    result: CaseResult
    prepared: Prepared | None = None
    outcome: Outcome | None = None
    frames: list[Judged] = field(default_factory=list)
    problem: Exception | None = None  # what kept it from running, such as a ShaderError with its line

    @property
    def status(self) -> Status | None:
        """None if it never reached the target."""
        return self.outcome.status if self.outcome else None

    def evidence(self, whole: bool = False) -> Evidence | None:
        """A large probe keeps only its worst texels, with a job that computes just those."""
        prepared, outcome, frames = self.prepared, self.outcome, self.frames
        if not prepared or not outcome:
            return None
        kept: tuple[int, ...] = ()
        if prepared.plan.texelwise and not whole and frames[0].frame.layout.grid.size > 4 * _KEPT_VALUES:
            prepared, frames, kept = self._worst_texels(frames)
        logs = tuple(each.log for each in outcome.passes) + ((outcome.message,) if outcome.message else ())
        origins = tuple(shader.origins for shader in prepared.shaders)
        seconds = sum(each.run_seconds for each in outcome.passes)
        return Evidence(
            self.result.id, prepared.job, tuple(each.stored() for each in frames), origins, logs, kept, seconds
        )

    def _worst_texels(self, frames: list[Judged]) -> tuple[Prepared, list[Judged], tuple[int, ...]]:
        layout = frames[-1].frame.layout
        lanes = layout.grid.lanes
        texels = np.arange(_KEPT_VALUES // lanes)
        if frames[-1].bounds:
            scores = worst_first(frames[-1]).reshape(-1, lanes).max(axis=1)
            texels = np.sort(np.argpartition(-scores, len(texels))[: len(texels)])

        def cut(values: Array) -> Array:
            return values.reshape(-1, lanes)[texels].reshape(-1, *layout.shape[1:])

        inputs = {each.frame.tensor: cut(each.frame.values()) for each in frames if each.frame.role == "input"}
        prepared = replace(self.trial, inputs=inputs).prepare(self.info)
        layouts = {tensor.name: tensor.layout for tensor in prepared.plan.tensors}
        smaller = []
        for each in frames:
            small = layouts[each.frame.tensor]
            frame = structs.replace(each.frame, layout=small, data=small.pack(cut(each.frame.values())))
            smaller.append(Judged(frame, each.bounds and each.bounds.map(cut)))
        return prepared, smaller, tuple(map(int, texels))


def run_trial(target: Target, trial: Trial, slot: int = 0) -> Attempt:
    """Never raises: whatever goes wrong becomes a verdict."""
    attempts = [_attempt(target, trial, slot)]
    runs = attempts[0].prepared.plan.runs if attempts[0].prepared else 1
    if runs == 1:
        return attempts[0]
    while len(attempts) < runs and attempts[-1].result.values:
        attempts.append(_attempt(target, replace(trial, seed=trial.seed + 1000 * len(attempts)), slot))
    results = [each.result for each in attempts]
    verdict = worst(result.verdict for result in results)
    shown = next(each for each in attempts if each.result.verdict == verdict)
    values, failed = sum(result.values for result in results), sum(result.failed_runs for result in results)
    return replace(shown, result=structs.replace(shown.result, values=values, runs=len(results), failed_runs=failed))


def _attempt(target: Target, trial: Trial, slot: int) -> Attempt:
    verdict: Verdict
    try:
        prepared = trial.prepare(target.info)
        return judged_attempt(trial, target.info, prepared, target.run(prepared.job, trial.timeout, slot))
    except Exception as problem:
        if isinstance(problem, Unsupported):
            verdict, reason = "skipped", str(problem)
        elif isinstance(problem, BadInput):
            users_own = trial.library.edits or trial.inputs or not trial.case.check.shipped
            verdict, reason = "mismatch" if users_own else "skipped", str(problem)
        else:
            log.exception("%s failed", trial.case.id)
            verdict, reason = "error", f"{type(problem).__name__}: {problem}"
        return Attempt(trial, target.info, CaseResult(trial.case.id, verdict, 0, reason), problem=problem)


def judged_attempt(trial: Trial, info: TargetInfo, prepared: Prepared, outcome: Outcome) -> Attempt:
    plan = prepared.plan
    shipped = trial.case.check.shipped and not any(shader.edited for shader in prepared.shaders)
    if outcome.status != "done":
        refused: Verdict = ("fault" if outcome.reached_driver else "error") if shipped else "mismatch"
        verdict = refused if outcome.status == "rejected" else _VERDICTS.get(outcome.status, "error")
        step = len(outcome.passes) if outcome.status == "rejected" else None
        result = CaseResult(
            trial.case.id,
            verdict,
            0,
            outcome.message,
            first_wrong_pass=step,
            note=outcome.note,
            unreached=outcome.status == "stopped",
        )
        return Attempt(trial, info, result, prepared, outcome, input_frames(prepared))
    frames = judge(prepared, outcome, math_for(info))
    with np.errstate(all="ignore"):
        facts = dict(plan.measure({each.frame.tensor: each.frame.values() for each in frames})) if plan.measure else {}
        result = _summarised(trial.case.id, plan, frames, shipped, info)
    return Attempt(trial, info, structs.replace(result, facts=facts, note=outcome.note), prepared, outcome, frames)


def _summarised(case_id: str, plan: Plan, frames: list[Judged], shipped: bool, info: TargetInfo) -> CaseResult:
    """Cases that share their bounds mostly give the same bits too, and a pass is then a pass again."""
    key = plan.same_bounds_as and (plan.same_bounds_as, info.dialect, [each.frame.data for each in frames])
    if key and getattr(_last_pass, "key", None) == key:
        passed: CaseResult = _last_pass.result
        return structs.replace(passed, id=case_id)
    result = summarise(case_id, frames, shipped, plan.texelwise)
    if key and result.verdict == "pass":
        _last_pass.key, _last_pass.result = key, result
    return result
