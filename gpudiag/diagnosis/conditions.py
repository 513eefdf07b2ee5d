"""What a failure needs, found by changing one axis of a failing case at a time, and how often it strikes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpudiag.model.ids import Construct
from gpudiag.model.results import Condition, better
from gpudiag.running.attempt import Attempt
from gpudiag.running.budget import Budget
from gpudiag.running.programs import CONTEXTS, calls, programs

_STEADY_RUNS = 4
_COUNTED_RUNS = 25
_CHANCE_OF_LUCK = 0.001
_MOST_REPEATS = 60


@dataclass(frozen=True)
class Needs:
    conditions: tuple[Condition, ...] = ()
    irrelevant: tuple[str, ...] = ()
    calls: tuple[Construct, ...] = ()  # of the wrong pass, that every change which makes it right takes away
    context: tuple[Construct, ...] = ()  # the stage and the qualifiers that it needs

    def met_by(self, other: Attempt) -> bool:
        return not self.contradicted_by(other, self.conditions)

    def causes_met_by(self, other: Attempt) -> bool:
        return not self.contradicted_by(other, [each for each in self.conditions if each.cause])

    @staticmethod
    def contradicted_by(other: Attempt, conditions: Sequence[Condition]) -> bool:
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


def find_needs(budget: Budget, failing: Attempt, most_values: int) -> Needs:
    """Tries every variant of a snippet, and `most_values` others on any other axis."""
    case, verdict = failing.case, failing.result.verdict
    others = {}
    for name, own in case.choices:
        values = [value for value in case.check.values(name, failing.trial.library) if value != own]
        others[name] = values if case.check.axes[name].role == "snippet" else values[:most_values]
    changes = [(name, value) for name, values in others.items() for value in values]
    changed = budget.results((case.changed(**{name: value}) for name, value in changes), verdict)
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
    return Needs(tuple(conditions), tuple(irrelevant), *_vanishing(budget, failing, conditions))


def _vanishing(
    budget: Budget, failing: Attempt, conditions: Sequence[Condition]
) -> tuple[tuple[Construct, ...], tuple[Construct, ...]]:
    """The `calls` and the `context`."""
    case = failing.case
    used = {word for program in failing.suspect_programs for word in program.constructs()}
    gone = {}
    for each in conditions:
        if job := budget.prepare(budget.trial(case.changed(**{each.axis: each.passes[0]}))):
            gone[each.axis] = used.difference(*(program.constructs() for program in programs(job)))
    by_choice = [words for axis, words in gone.items() if axis in case.changeable]
    context = tuple(word for word in CONTEXTS if any(word in words for words in gone.values()))
    return tuple(calls(used.intersection(*by_choice))) if by_choice else (), context


def comes_and_goes(budget: Budget, failing: Attempt) -> bool:
    return not all(_fails_again(budget, failing) for _ in range(_STEADY_RUNS))


def failure_rate(budget: Budget, failing: Attempt) -> Rate:
    return Rate(sum(_fails_again(budget, failing) for _ in range(_COUNTED_RUNS)), _COUNTED_RUNS)


def _fails_again(budget: Budget, failing: Attempt) -> bool:
    result = budget.attempt(replace(failing.trial, recompile=True)).result
    return not better(result.verdict, failing.result.verdict)
