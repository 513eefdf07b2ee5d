"""Judging on the CPU: of results streamed from a target, and of the suspects that the GPU's judge names."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gpudiag.model.job import Outcome, PassOutcome
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import FAULT, QUIRK
from gpudiag.numerics.formats import FP32
from gpudiag.oracle.values import measurable
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.trial import judged_attempt, run_trial
from gpudiag.sweep.functions import Function
from gpudiag.sweep.tally import Tally
from gpudiag.targets.target import Target

BLOCK = 1 << 16
NOT_A_NUMBER_ULPS = 2.0**127  # the error of a NaN or an infinity that the specification forbids


class Interrupted(Exception):
    """A job did not finish. The attempt says why."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt


def _on(trial: Trial, inputs: Array) -> Trial:
    return replace(trial, inputs={"a": np.ascontiguousarray(inputs).view(np.float32).reshape(-1, 1)})


def ulp_errors(function: Function, attempt: Attempt) -> Array:
    """In the result format's ULPs, and below zero where there is no error to speak of."""
    inputs, output = attempt.frames
    assert output.bounds
    with np.errstate(all="ignore"):
        errors = np.minimum(
            np.abs(output.actual - output.bounds.ideal) / function.result_format.ulp(output.bounds.ideal), 1e38
        )
        counted = measurable(output.bounds.ideal, function.result_format) & measurable(
            inputs.actual, function.input_format
        )
    strange = np.where(output.bounds.free, -1.0, NOT_A_NUMBER_ULPS)
    return np.where(counted, np.where(np.isfinite(output.actual), errors, strange), -1.0).ravel()


def stream(target: Target, function: Function, trial: Trial, inputs: Array, tally: Tally) -> None:
    attempt = run_trial(target, _on(trial, inputs))
    if not attempt.result.values or not attempt.outcome:
        raise Interrupted(attempt)
    if tally.covered:  # the first block's time includes compiling
        tally.longest_dispatch = max(tally.longest_dispatch, attempt.outcome.passes[0].run_seconds)
    tally.covered += len(inputs)
    add_judged(function, attempt, tally)


def stream_sample(target: Target, function: Function, trial: Trial, count: int, tally: Tally) -> Iterator[None]:
    """Yields after each block."""
    for inputs in _blocks(function, count):
        stream(target, function, trial, inputs, tally)
        yield


def add_judged(function: Function, attempt: Attempt, tally: Tally) -> None:
    inputs, results = (each.values().view(np.uint32).ravel() for each in attempt.frames)
    grades = attempt.frames[-1].grades.ravel()
    tally.add_errors(ulp_errors(function, attempt), inputs, results)
    for grade in (QUIRK, FAULT):
        failed = grades == grade
        tally.add_failures(grade, int(failed.sum()), inputs[failed], results[failed])


def _blocks(function: Function, count: int) -> Iterator[Array]:
    """About `count` inputs, spread evenly over all of them, with varying low bits."""
    if function.input_format != FP32:
        with np.errstate(invalid="ignore"):
            yield np.arange(BLOCK, dtype=np.uint16).view(np.float16).astype(np.float32).view(np.uint32)
        return
    stride = np.uint32(function.input_count // count)
    for start in range(0, count, BLOCK):
        index = np.arange(start, start + BLOCK, dtype=np.uint32)
        yield index * stride + (index * np.uint32(0x9E3779B1) >> 8) % stride * (index % 256 > 0)


def rejudge(info: TargetInfo, trial: Trial, suspects: Array) -> Attempt:
    """Judges the very bits that the sweep saw, as the outcome of a job that would compute them again."""
    trial = _on(trial, suspects[:, 0])
    prepared = trial.prepare(info)
    results = prepared.oracle.layouts["result"].pack(np.ascontiguousarray(suspects[:, 1]).view(np.float32))
    return judged_attempt(trial, info, prepared, Outcome("done", (PassOutcome({"result": results}),)))
