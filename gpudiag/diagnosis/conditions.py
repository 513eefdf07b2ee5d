"""What a failure needs, found by changing one axis of a failing case at a time, and how often it strikes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpudiag.diagnosis.constructs import CONTEXTS, calls, programs
from gpudiag.diagnosis.observed import Observed, better, changeable
from gpudiag.model.results import Condition
from gpudiag.running.budget import Lab

_STEADY_RUNS = 4
_COUNTED_RUNS = 25
_CHANCE_OF_LUCK = 0.001
_MOST_REPEATS = 60


@dataclass(frozen=True)
class Needs:
    conditions: tuple[Condition, ...] = ()
    irrelevant: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # of the wrong pass, that every change which makes it right takes away
    context: tuple[str, ...] = ()  # the stage and the qualifiers that it needs, in words that hold across checks

    def met_by(self, other: Observed) -> bool:
        return not self.contradicted_by(other, self.conditions)

    def causes_met_by(self, other: Observed) -> bool:
        return not self.contradicted_by(other, [each for each in self.conditions if each.cause])

    @staticmethod
    def contradicted_by(other: Observed, conditions: Sequence[Condition]) -> bool:
        return any(other.case.axes.get(each.axis) in each.passes for each in conditions)


@dataclass(frozen=True)
class Rate:
    """Of reruns with the same inputs, each with a fresh compile."""

    failed: int
    runs: int

    @property
    def repeats(self) -> int:
        """So many right runs in a row are not luck."""
        share = max(self.failed, 1) / (self.runs + 1)
        return max(2, min(_MOST_REPEATS, math.ceil(math.log(_CHANCE_OF_LUCK) / math.log(1 - share))))


def find_needs(lab: Lab, failing: Observed, most_values: int) -> Needs:
    """Tries every variant of a snippet, and `most_values` others on any other axis."""
    case, verdict = failing.case, failing.result.verdict
    others = {}
    for name, own in case.choices:
        values = [value for value in case.check.values(name, failing.trial.library) if value != own]
        others[name] = values if case.check.axes[name].role == "snippet" else values[:most_values]
    changes = [(name, value) for name, values in others.items() for value in values]
    changed = lab.results((case.changed(**{name: value}) for name, value in changes), verdict)
    results = dict(zip(changes, changed, strict=True))
    conditions, irrelevant = [], []
    for name, values in others.items():
        passes = [value for value in values if results[name, value].verdict == "pass"]
        fails = [value for value in values if results[name, value].verdict == verdict]
        if passes:
            is_snippet = case.check.axes[name].role == "snippet"
            conditions.append(Condition(name, (case.axes[name], *fails), tuple(passes), is_snippet))
        elif fails:
            irrelevant.append(name)
    conditions.sort(key=lambda each: not each.cause)
    return Needs(tuple(conditions), tuple(irrelevant), *_vanishing(lab, failing, conditions))


def _vanishing(lab: Lab, failing: Observed, conditions: Sequence[Condition]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The `calls` and the `context`."""
    case = failing.case
    used = {word for program in failing.suspect_programs for word in program.constructs()}
    gone = {}
    for each in conditions:
        if job := lab.prepare(lab.trial(case.changed(**{each.axis: each.passes[0]}))):
            gone[each.axis] = used.difference(*(program.constructs() for program in programs(job)))
    by_choice = [words for axis, words in gone.items() if axis in changeable(case)]
    context = tuple(word for word in CONTEXTS if any(word in words for words in gone.values()))
    return tuple(calls(used.intersection(*by_choice))) if by_choice else (), context


def comes_and_goes(lab: Lab, failing: Observed) -> bool:
    return not all(_fails_again(lab, failing) for _ in range(_STEADY_RUNS))


def failure_rate(lab: Lab, failing: Observed) -> Rate:
    return Rate(sum(_fails_again(lab, failing) for _ in range(_COUNTED_RUNS)), _COUNTED_RUNS)


def _fails_again(lab: Lab, failing: Observed) -> bool:
    result = lab.attempt(replace(failing.trial, recompile=True)).result
    return not better(result.verdict, failing.result.verdict)
