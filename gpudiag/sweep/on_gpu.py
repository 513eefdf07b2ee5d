"""Judging on the GPU, against references in fp64."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from gpudiag.checks.plan import Plan, Step, Tensor, math_for
from gpudiag.layouts import Dense
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.numerics.accuracy import RULES
from gpudiag.numerics.bounds import FAULT, QUIRK, exactly
from gpudiag.numerics.formats import FP32
from gpudiag.running.attempt import Trial
from gpudiag.running.jobs import Prepared, prepare
from gpudiag.running.trial import judged_attempt
from gpudiag.sweep.functions import Function
from gpudiag.sweep.on_cpu import BLOCK, Interrupted, add_judged, rejudge
from gpudiag.sweep.tally import Tally
from gpudiag.sweep.tracing import double, traced
from gpudiag.targets.target import Target

_FIELDS = ("error", "input", "result", "counts", "failing_input", "failing_result", "first_result")
_RECORD = np.dtype([(name, "u4") for name in _FIELDS])
_GROUP_SIZE = 64
# With few, long runs a large GPU sits idle, and dispatches seem too slow to grow.
_SHORTEST_RUN, _LONGEST_RUN, _FEWEST_RUNS = 16, 16_384, 16_384
_LARGEST_DISPATCH = 1 << 31
# Binades differ in cost, so the aim is well under the limit of 100 ms.
_AIM_SECONDS = 0.04
_NOWHERE = 0xFFFFFFFF
_ZEROS_AND_INFINITIES = (0, 0x7F800000, 0x80000000, 0xFF800000)


def can_judge(info: TargetInfo, function: Function) -> bool:
    """The 65,536 inputs of fp16 are quicker to judge on the CPU."""
    capable = info.dialect.has("fp64") and info.dialect.has("compute") and not math_for(info).precision.slack
    return capable and function.input_format == FP32


class GpuJudge:
    def __init__(self, target: Target, function: Function, trial: Trial) -> None:
        self._target, self._function, self._trial = target, function, trial
        m, result = math_for(target.info), function.result_format
        rule = RULES.get(function.name)
        self._constants = function.constants | {
            **{name: getattr(result, name) for name in ("fraction_bits", "min_exponent", "max_exponent")},
            **{name: double(getattr(result, name)) for name in ("tiny", "largest", "epsilon")},
            "error": traced(rule.error, m.precision) if rule else double(0),
            "bounded": traced(rule.bounded, m.precision) if rule and rule.bounded else "true",
            "overflows": "true" if rule and rule.overflows and m.precision.infinities else "false",
            "has_needed": bool(rule and rule.needed),
            "needed": traced(rule.needed, m.precision) if rule and rule.needed else "",
        }
        with np.errstate(all="ignore"):
            self._at_zero = function.bounds(m, exactly([0.0, -0.0])).ideal.astype(np.float32).view(np.uint32)

    def is_awake(self) -> bool:
        """Whether it catches a wrong result planted in each of thousands of runs, inside the function's domain."""
        first = np.float32(1.5 if self._function.name == "acosh" else 0.75).view(np.uint32)
        records, _ = self._dispatch(int(first), BLOCK, planted_at=5)
        return bool((records["counts"] >> 16).all())

    def sweep(self, tally: Tally, inputs: range = range(1 << 32)) -> Iterator[None]:
        """Yields after each dispatch. The range starts and ends on multiples of BLOCK."""
        first, size = inputs.start, 16 * BLOCK
        while first < inputs.stop:
            size = min(size, _power_of_two_below(inputs.stop - first))
            records, seconds = self._dispatch(first, size)
            _add(records, tally)
            for bits in (bits for bits in _ZEROS_AND_INFINITIES if first <= bits < first + size):
                result = records["first_result"][(bits - first) * len(records) // size]
                left_out = np.array([[bits, result]], np.uint32)
                add_judged(self._function, rejudge(self._target.info, self._trial, left_out), tally)
            first += size
            tally.covered += size
            tally.longest_dispatch = max(tally.longest_dispatch, seconds)
            fitting = _power_of_two_below(size * min(16, _AIM_SECONDS / max(seconds, 1e-6)))
            size = min(max(fitting, BLOCK), _LARGEST_DISPATCH)
            yield

    def _dispatch(self, first: int, size: int, planted_at: int = _NOWHERE) -> tuple[Array, float]:
        prepared = self.prepare(first, size, planted_at)
        outcome = self._target.run(prepared.job, self._trial.timeout)
        if outcome.status != "done":
            raise Interrupted(judged_attempt(self._trial, self._target.info, prepared, outcome))
        return np.frombuffer(outcome.passes[0].reads["records"], _RECORD), outcome.passes[0].run_seconds

    def prepare(self, first: int = 0, size: int = BLOCK, planted_at: int = _NOWHERE) -> Prepared:
        run_length = min(max(size // _FEWEST_RUNS, _SHORTEST_RUN), _LONGEST_RUN)
        runs, turns = size // run_length, _units_in_turns()
        step = Step(
            "sweep/judge.comp",
            "records",
            None,
            uniforms={
                "first_input": first,
                "run_length": run_length,
                "planted_at": planted_at,
                "at_zero": self._at_zero,
            },
            constants=self._constants,
            groups=(runs // _GROUP_SIZE, 1, 1),
        )
        words = len(_FIELDS)
        records = Tensor("records", Dense((runs, words), "u32", words, width=1))
        plan = Plan([records, Tensor("unit_in_turns", Dense(turns.shape, "u32", 1, width=1), turns)], [step])
        return prepare(plan, {}, self._trial.library, self._target.info)


def _add(records: Array, tally: Tally) -> None:
    ranked = records["error"]
    errors = np.where(ranked > 0, (np.maximum(ranked, 1) - np.uint32(1)).view(np.float32), -1.0)
    tally.add_errors(errors, records["input"], records["result"])
    faults, quirks = records["counts"] >> 16, records["counts"] & 0xFFFF
    for grade, counts, named in ((FAULT, faults, faults > 0), (QUIRK, quirks, (quirks > 0) & (faults == 0))):
        tally.add_failures(grade, int(counts.sum()), records["failing_input"][named], records["failing_result"][named])


def _power_of_two_below(limit: float) -> int:
    return 1 << max(int(limit).bit_length() - 1, 0)


@cache
def _units_in_turns() -> Array:
    """For each binade, 2^(exponent - 23) / (pi / 2) modulo 4, as the bits of three doubles that add up to it."""
    scale = 1 << 400

    def arctan_of_inverse(n: int) -> int:
        return sum((-1) ** k * (scale // ((2 * k + 1) * n ** (2 * k + 1))) for k in range(100))

    half_pi = 8 * arctan_of_inverse(5) - 2 * arctan_of_inverse(239)  # Machin's formula
    pieces = []
    for binade in range(256):
        turns = (scale * scale // half_pi << max(binade, 1) >> 150) % (4 * scale)
        low, middle = turns % (scale >> 54), turns % (scale >> 26)
        pieces += [(turns - middle) / scale, (middle - low) / scale, low / scale]
    return np.array(pieces).view(np.uint32)
