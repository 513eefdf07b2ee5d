"""A whole sweep: the route that both the command line and the window take."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from msgspec.structs import replace

from gpudiag.diagnosis.findings import Subject, findings
from gpudiag.model.evidence import Evidence
from gpudiag.model.job import Pass
from gpudiag.model.results import Binade, CaseResult, Report, Sweep, TargetReport
from gpudiag.model.target import TargetInfo
from gpudiag.numerics.bounds import FAULT, QUIRK
from gpudiag.numerics.formats import FP32
from gpudiag.running.attempt import DEFAULT_TIMEOUT, Attempt, Trial
from gpudiag.session import Run
from gpudiag.shader.spirv.compile import spirv_of
from gpudiag.sweep.functions import Function, sweep_cases
from gpudiag.sweep.on_cpu import Interrupted, rejudge, stream_sample, ulp_errors
from gpudiag.sweep.on_gpu import GpuJudge, can_judge
from gpudiag.sweep.tally import Tally
from gpudiag.system import describe_system
from gpudiag.targets.target import Target

SWEPT_APIS = ("gl", "vulkan")
DEFAULT_SAMPLE_BITS = 24
_CUT_SHORT = "The run was cancelled, so there may be more such inputs."
_UNRELIABLE = "The GPU's judge was unreliable, so the CPU judged instead."


@dataclass(frozen=True)
class Listener:
    progress: Callable[[str, str, float], None] = lambda target, case, done: None  # the share of the whole sweep
    result: Callable[[TargetInfo, CaseResult], None] = lambda info, result: None


@dataclass(frozen=True)
class SweepRequest:
    functions: Sequence[Function]
    sample_bits: int = DEFAULT_SAMPLE_BITS  # the CPU judges 2^this inputs where the GPU cannot judge all
    timeout: float = DEFAULT_TIMEOUT
    untested: Mapping[str, str] = field(default_factory=dict)


def run_sweeps(targets: Sequence[Target], request: SweepRequest, listener: Listener, cancel: threading.Event) -> Run:
    """One target at a time, since each fills its GPU."""
    report = Report(untested=dict(request.untested), system=describe_system())
    evidence: dict[tuple[str, str], Evidence] = {}
    work = [(target, function) for target in targets for function in _swept_on(target.info, request.functions)]
    total, done = sum(function.input_count for _, function in work), 0

    def advance(target: Target, function: Function, share: float) -> None:
        listener.progress(target.info.id, function.case.id, (done + share * function.input_count) / total)

    for target in targets:
        info, results = target.info, []
        functions = _swept_on(info, request.functions)
        # On a real GPU, glslang takes as long as the sweep itself, so it works ahead.
        ahead = ThreadPoolExecutor(max(1, target.slots - 1))
        for function in functions[1:] if info.api == "vulkan" else ():
            ahead.submit(lambda on, each: spirv_of(first_pass(on, each)), target, function)
        for function in functions:
            result, kept = sweep_function(target, function, request, partial(advance, target, function), cancel)
            done += function.input_count
            results.append(result)
            if kept:
                evidence[info.id, result.id] = kept
            listener.result(info, result)
        ahead.shutdown(cancel_futures=True)
        found = findings(results, {each.case.id: Subject.of(each.case) for each in functions})
        report.targets.append(
            TargetReport(
                id=info.id, renderer=info.renderer, software=info.software, cases=results, findings=found, info=info
            )
        )
    return Run(report, evidence)


def merged(earlier: Run, later: Run) -> Run:
    """One report of two sweeps. A later result replaces an earlier one, unless it was cancelled."""
    subjects = {name: Subject.of(case) for name, case in sweep_cases().items()}
    targets = {target.id: target for target in earlier.report.targets}
    for target in later.report.targets:
        results = {each.id: each for each in targets.get(target.id, target).cases}
        results |= {each.id: each for each in target.cases if each.verdict != "skipped"}
        kept = list(results.values())
        targets[target.id] = replace(target, cases=kept, findings=findings(kept, subjects))
    return Run(replace(later.report, targets=list(targets.values())), {**earlier.evidence, **later.evidence})


def _swept_on(info: TargetInfo, functions: Sequence[Function]) -> list[Function]:
    return [each for each in functions if each.input_format == FP32 or info.dialect.has("float16")]


def first_pass(target: Target, function: Function) -> Pass:
    trial = Trial(function.case)
    on_gpu = can_judge(target.info, function)
    return (GpuJudge(target, function, trial).prepare() if on_gpu else trial.prepare(target.info)).job.passes[0]


def sweep_function(
    target: Target, function: Function, request: SweepRequest, report: Callable[[float], None], cancel: threading.Event
) -> tuple[CaseResult, Evidence | None]:
    trial, started = Trial(function.case, timeout=request.timeout), time.perf_counter()

    def judged(tally: Tally, steps: Iterator[None], expected: int) -> tuple[Attempt | None, bool]:
        """The CPU's word on the suspects, and whether the sweep came to its end."""
        _take(steps, lambda: report(tally.covered / expected), cancel)
        finished = not cancel.is_set() or tally.covered == expected
        return rejudge(target.info, trial, tally.suspects()) if finished or tally.counts[FAULT] else None, finished

    note, attempt, finished, tally = "", None, False, Tally()
    on_gpu = can_judge(target.info, function) and not cancel.is_set()
    try:
        if on_gpu:
            judge = GpuJudge(target, function, trial)
            if judge.is_awake():
                attempt, finished = judged(tally, judge.sweep(tally), function.input_count)
            if not attempt or not _agrees(function, tally, attempt):
                on_gpu, note, tally = False, _UNRELIABLE, Tally()
        if not on_gpu:
            count = min(1 << request.sample_bits, function.input_count)
            attempt, finished = judged(tally, stream_sample(target, function, trial, count, tally), count)
    except Interrupted as interruption:
        stopped = interruption.attempt
        return stopped.result, None if stopped.result.verdict == "skipped" else stopped.evidence()
    if not attempt:  # part of a sweep can show a fault, but not a pass
        return CaseResult(function.case.id, "skipped", 0, "The run was cancelled.", unreached=True), None
    result = _result(function, tally, attempt, on_gpu, time.perf_counter() - started)
    kept = None if result.verdict == "pass" else attempt.evidence()
    return replace(result, note=note if finished else _CUT_SHORT), kept


def _take(steps: Iterator[None], after_each: Callable[[], None], cancel: threading.Event) -> None:
    """Takes the steps until they end or the run is cancelled."""
    try:
        for _ in () if cancel.is_set() else steps:
            after_each()
            if cancel.is_set():
                break
    except Interrupted as interruption:
        # Cancelling closes the target, which ends the job that it is running.
        if not (cancel.is_set() and interruption.attempt.result.unreached):
            raise


def _agrees(function: Function, tally: Tally, attempt: Attempt) -> bool:
    """Whether the CPU finds the errors that the GPU reported, and a fault wherever it counted one."""
    claimed = tally.errors[tally.errors >= 0]
    found = ulp_errors(function, attempt)[: len(claimed)]
    # Where the exact result is a hair from a power of two, the two references may see ULPs of different sizes.
    same_errors = np.isclose(claimed, np.outer([1, 2, 0.5], found), rtol=1e-3, atol=1e-2).any(axis=0) | (found < 0)
    return bool(same_errors.all()) and (tally.counts[FAULT] > 0) == (attempt.result.verdict == "fault")


def _result(function: Function, tally: Tally, attempt: Attempt, on_gpu: bool, seconds: float) -> CaseResult:
    """Every figure but the counts is the CPU's."""
    inputs, bounds = tally.worst[tally.errors >= 0, 0], attempt.frames[-1].bounds
    assert bounds
    with np.errstate(all="ignore"):
        reach = np.maximum(bounds.hi - bounds.ideal, bounds.ideal - bounds.lo) / function.result_format.ulp(
            bounds.ideal
        )
    allowed = np.where(bounds.free, np.inf, reach).ravel()
    errors = ulp_errors(function, attempt)
    binades = tuple(
        Binade(f"0x{bits:08x}", float(f"{error:.5g}"), float(f"{limit:.5g}") if np.isfinite(limit) else None)
        for bits, error, limit in zip(inputs, errors, allowed, strict=False)
        if error >= 0
    )
    # A forbidden result is the one to name, even where a permitted one elsewhere is further off.
    worst = int(np.lexsort((errors, attempt.frames[-1].grades.ravel() == FAULT))[-1])
    sweep = Sweep(
        function.input_count,
        "gpu" if on_gpu else "cpu",
        tally.counts[FAULT],
        tally.counts[QUIRK],
        binades,
        round(seconds, 3),
        round(tally.longest_dispatch, 4),
    )
    return replace(
        attempt.result,
        values=tally.covered,
        failures=tally.counts[FAULT] or tally.counts[QUIRK],
        max_ulp=float(f"{max(errors[worst], 0):.5g}"),
        worst_input=f"0x{tally.suspects()[worst, 0]:08x}",
        hash="",
        sweep=sweep,
    )
