"""Runs one case on one target. Everything that runs a case, from `check` to the editor, comes through here."""

import logging
from dataclasses import replace

from msgspec import structs

from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.job import Outcome
from gpudiag.model.results import CaseResult, Verdict, worst
from gpudiag.model.target import TargetInfo
from gpudiag.oracle.judge import judge
from gpudiag.oracle.oracle import Memo
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.jobs import Prepared
from gpudiag.shader.assemble import Shader
from gpudiag.shader.glsl.directives import ShaderError
from gpudiag.shader.library import Library
from gpudiag.shader.logs import problems_in
from gpudiag.targets.target import Target
from gpudiag.wording import listed

_MOST_COMPILE_ERRORS = 5
log = logging.getLogger(__name__)


def run_trial(target: Target, trial: Trial, slot: int = 0, memo: Memo | None = None) -> Attempt:
    """Never raises: whatever goes wrong becomes a verdict."""
    first, runs = _attempt(target, trial, slot, memo)
    if runs == 1:
        return first
    attempts = [first]
    while len(attempts) < runs and attempts[-1].result.values:
        attempts.append(_attempt(target, replace(trial, seed=trial.seed + 1000 * len(attempts)), slot, memo)[0])
    results = [each.result for each in attempts]
    verdict = worst(result.verdict for result in results)
    shown = next(each for each in attempts if each.result.verdict == verdict)
    values, failed = sum(result.values for result in results), sum(result.failed_runs for result in results)
    return replace(shown, result=structs.replace(shown.result, values=values, runs=len(results), failed_runs=failed))


def _attempt(target: Target, trial: Trial, slot: int, memo: Memo | None) -> tuple[Attempt, int]:
    """And how many runs its plan asks for."""
    verdict: Verdict
    location = None
    try:
        plan = trial.plan(target.info)
        prepared = trial.prepare(target.info, plan, memo)
        return judged_attempt(trial, target.info, prepared, target.run(prepared.job, trial.timeout, slot)), plan.runs
    except Unsupported as problem:
        verdict, reason = "skipped", str(problem)
    except BadInput as problem:
        users_own = trial.library.edits or trial.inputs or trial.case.check.authority == "author"
        verdict, reason = "mismatch" if users_own else "skipped", str(problem)
        location = trial.library.location(problem.path, problem.line) if isinstance(problem, ShaderError) else None
    except Exception as problem:
        log.exception("%s failed", trial.case.id)
        verdict, reason = "error", f"{type(problem).__name__}: {problem}"
    return Attempt(trial, target.info, CaseResult(trial.case.id, verdict, 0, reason, location=location)), 1


def judged_attempt(trial: Trial, info: TargetInfo, prepared: Prepared, outcome: Outcome) -> Attempt:
    refused = prepared.shaders[len(outcome.passes)] if outcome.status == "rejected" else None
    if refused and refused.edited and (lacking := refused.lacking):
        # The shader may do without one that it only enables, and have a mistake of its own.
        complaint = problems_in(outcome.message, refused.origins, refused=True)[0]
        message = f"This target lacks {listed(lacking)}, which the shader asks for. Its compiler says: {complaint}"
        outcome = Outcome("unsupported", message=message)
    result, frames = judge(prepared.job, outcome, prepared.oracle, trial.case.id)
    if refused and outcome.status == "rejected":
        result = _at_own_lines(result, refused, trial.library)
    return Attempt(trial, info, result, prepared, outcome, frames)


def _at_own_lines(result: CaseResult, refused: Shader, library: Library) -> CaseResult:
    """A compiler counts the lines of the assembled text, which nobody has written."""
    errors = [each for each in problems_in(result.reason, refused.origins, refused=True) if each.is_error and each.path]
    if not errors:
        return result
    reason = "\n".join(map(str, errors[:_MOST_COMPILE_ERRORS]))
    return structs.replace(result, reason=reason, location=library.location(errors[0].path, errors[0].line))
