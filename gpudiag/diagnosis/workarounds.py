"""The search for changes that cure a finding, and the proof that each one does."""

import difflib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gpudiag.checks.check import Case
from gpudiag.model.ids import Change, Construct
from gpudiag.model.results import CaseResult, Verdict, Workaround, better
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.budget import Budget, spread
from gpudiag.running.jobs import Prepared
from gpudiag.running.programs import calls
from gpudiag.shader.glsl.constructs import constructs_of
from gpudiag.wording import counted, example_text

_FRESH_SEEDS = (7001, 7002, 7003)
# A crash is never rerun to learn its rate. One that strikes one compile in five survives these once in 1,000 times.
_COMPILES_AFTER_A_CRASH = 31
_MOST_FAMILIES = 4
_MOST_MEMBERS = 48
_MOST_PAIRS = 48
_MOST_AXES = 3
_MOST_DIFF_LINES = 200
_TIMED_RUNS = 4
_TIMING_NOISE = 2.0
_LOOSER = 8.0


@dataclass
class Search:
    """Single changes first, then pairs. A change that cures only some cases is extended by a second one."""

    budget: Budget
    members: Sequence[Attempt]  # clearest first
    wanted: int  # verified cures to stop at; a search for just one tries no pairs
    also_broken: Callable[[Attempt], bool]  # whether another finding's cause reaches a case too
    found: list[Workaround] = field(default_factory=list)
    pairs_tried: int = 0
    _tried: set[Change] = field(default_factory=set)
    _looser: list[Change] = field(default_factory=list)

    @property
    def _verdict(self) -> Verdict:
        return self.members[0].result.verdict

    @property
    def _cures(self) -> list[Change]:
        return [Change.parse(each.change) for each in self.found if each.verified]

    def run(self) -> None:
        """Raises Stopped, and keeps what it has found."""
        leaders = {each.family: each.case for each in reversed(self.members)}
        families = dict.fromkeys(each.family for each in self.members if each.case.changeable)
        for family in list(families)[:_MOST_FAMILIES]:
            for change in self._changes(leaders[family]):
                if sum(self._applied(leaders[family], cure) is not None for cure in self._cures) < self.wanted:
                    self._try(change)
        case = self.members[0].case
        snippet_cure = any(_only_snippets(case, cure) for cure in self._cures)
        if self.budget.repeats > 1 or snippet_cure or self.wanted == 1:
            return
        pairs = (a | b for a, b in itertools.combinations(self._changes(case), 2) if a.keys() != b.keys())
        for pair in sorted(filter(self._is_new, pairs), key=lambda pair: not _only_snippets(case, pair))[:_MOST_PAIRS]:
            self.pairs_tried += 1
            result = self.budget.result(case.changed(**pair), self._verdict)
            if self._is_cure(self.members[0], result) and self._try(pair):
                return

    def _changes(self, case: Case) -> Iterator[Change]:
        for name in case.changeable:
            values = case.check.values(name, self.budget.reruns.template.library)
            yield from (Change({name: value}) for value in values if value != case.axes[name])

    def _is_new(self, change: Change) -> bool:
        """A change that holds a known cure is no smaller one, and one that holds a loss of precision is no cure."""
        settled = (*self._cures, *self._looser)
        return change not in self._tried and not any(each.items() <= change.items() for each in settled)

    def _applied(self, case: Case, change: Change) -> Case | None:
        library, free = self.budget.reruns.template.library, case.changeable
        fits = {
            name: value for name, value in change.items() if name in free and value in case.check.values(name, library)
        }
        changed = case.changed(**fits)
        return None if changed == case else changed

    def _altered(self, member: Attempt, change: Change) -> tuple[Prepared, Prepared] | None:
        """The jobs before and after, unless the change makes no difference to this case."""
        if not (changed := self._applied(member.case, change)):
            return None
        before, after = (self.budget.prepare(self.budget.trial(case)) for case in (member.case, changed))
        return (before, after) if before and after and before.job != after.job else None

    @staticmethod
    def _is_cure(member: Attempt, result: CaseResult) -> bool:
        """Where the output was right all along, every pass has to be."""
        return (result.verdict if member.result.final_verdict == "pass" else result.final_verdict) == "pass"

    def _try(self, change: Change) -> bool:
        if not self._is_new(change):
            return False
        self._tried.add(change)
        candidates = (each for each in self.members if change.keys() <= each.case.axes.keys())
        reached = ((each, self._altered(each, change)) for each in itertools.islice(candidates, _MOST_MEMBERS))
        member, jobs = next(((each, jobs) for each, jobs in reached if jobs), (None, None))
        if not member or not jobs:
            return False
        case = member.case.changed(**change)
        result = self.budget.result(case, self._verdict)
        if result.verdict == "skipped" or (not result.values and case.check.authority == "author"):
            return False
        verified, outcome, cost = False, _failure_text(member, result), None
        if self._is_cure(member, result):
            verified, outcome, cost = self._verify(member, change)
        switches = (case.check.axes[name].switches.get(value) for name, value in sorted(change.items()))
        diff = _diff(*jobs) if self._is_cure(member, result) or _only_snippets(case, change) else ""
        replaces = _replaced_calls(*jobs) if verified else ()
        self.found.append(
            Workaround(str(change), verified, outcome, case.id, diff, cost, tuple(filter(None, switches)), replaces)
        )
        return verified

    def _verify(self, member: Attempt, change: Change) -> tuple[bool, str, float | None]:
        budget, case = self.budget, member.case.changed(**change)
        before, after = budget.attempt(budget.trial(member.case)), budget.attempt(budget.trial(case))
        if before.result.values and after.result.values and _judged_more_loosely(before, after):
            self._looser.append(change)
            return False, "It passes only because less precision is asked of it.", None
        fresh = [budget.attempt(replace(after.trial, seed=after.trial.seed + offset)) for offset in _FRESH_SEEDS]
        if miss := next((each.result for each in (after, *fresh) if not self._is_cure(member, each.result)), None):
            return False, f"It fails on fresh inputs or another run{_for_example(miss)}.", None
        if self._verdict == "crash" and self._crashes_again(after.trial):
            return False, "The driver still crashes or hangs at times.", None
        enough, reach = self._reach(change)
        if not enough:
            return False, reach, None
        broken, rerun = self._regressions(change)
        if broken:
            return False, f"It breaks a case that passed: {broken.id}{_for_example(broken)}.", None
        has_fresh = any(_inputs(each) != _inputs(after) for each in fresh)
        inputs = "the failing inputs and on fresh ones" if has_fresh else "the failing inputs, which are fixed"
        streak = f", {budget.repeats} times in a row" if budget.repeats > 1 else ""
        others = f"It breaks none of {counted(rerun, 'passing case')}." if rerun else ""
        sentences = (f"The values are right on {inputs}{streak}.", reach, others)
        return True, " ".join(filter(None, sentences)), _cost(budget, before, after)

    def _crashes_again(self, trial: Trial) -> bool:
        afresh = replace(trial, recompile=True)
        return any(self.budget.attempt(afresh).result.verdict == "crash" for _ in range(_COMPILES_AFTER_A_CRASH))

    def _reach(self, change: Change) -> tuple[bool, str]:
        """Whether it does enough for the finding's other cases, and a sentence on that."""
        members = {
            each.case: each for each in self.members if not each.only_together and self._applied(each.case, change)
        }
        sample = [members[case] for case in spread(list(members), _MOST_MEMBERS if self.budget.repeats == 1 else 2)]
        results = self.budget.results((self._applied(each.case, change) or each.case for each in sample), self._verdict)
        ran = [(each, result) for each, result in zip(sample, results, strict=True) if result.verdict != "skipped"]
        left = [(each, result) for each, result in ran if not self._is_rid(each, result)]
        cured = f"It cures {len(ran) - len(left)} of the {counted(len(ran), 'failing case')} that it was tried on"
        if not left:
            return True, f"It cures all {len(ran)} failing cases that it was tried on." if len(ran) > 1 else ""
        reached = [(each, result) for each, result in left if self._altered(each, change)]
        if reached and self._extended(reached[0][0], change):
            return False, f"{cured}; the others need a second change."
        for each, result in reached:
            worse = better(self._verdict, result.verdict)
            half_fixed = self._verdict != "quirk" and result.hash != each.result.hash and not self.also_broken(each)
            if worse or half_fixed:
                return False, f"{cured}, and leaves other wrong values in {result.id}{_for_example(result)}."
        return True, f"{cured}; {left[0][1].id} is among those that still fail."

    def _is_rid(self, member: Attempt, result: CaseResult) -> bool:
        """A quirk that a fault had hidden is not held against the fault's cure."""
        was_right = better(member.result.final_verdict, self._verdict)
        return better(result.verdict if was_right else result.final_verdict, self._verdict)

    def _extended(self, member: Attempt, change: Change) -> bool:
        """Whether one more change, to a snippet, cures what this one leaves."""
        case = self._applied(member.case, change)
        if not case or len(change) >= _MOST_AXES or self.wanted == 1:
            return False
        for extra in self._changes(case):
            both = change | extra
            if not _only_snippets(case, extra) or len(both) == len(change):
                continue
            if both in self._cures:
                return True
            if self._is_rid(member, self.budget.result(case.changed(**extra), self._verdict)) and self._try(both):
                return True
        return False

    def _regressions(self, change: Change) -> tuple[CaseResult | None, int]:
        """The first case of the same checks that passed and now fails, and how many were rerun."""
        budget = replace(self.budget, repeats=1)
        failing = {choice for each in self.members for choice in each.case.choices if choice[0] in change}
        families = {each.family for each in self.members}
        checks = dict.fromkeys(each.case.check for each in self.members)
        checks |= {case.check: None for case in budget.reruns.known if case.check.family in families}
        pairs = {
            case: changed
            for check in checks
            if change.keys() & check.axes.keys()
            for case in check.default_cases()
            if failing.intersection(case.choices) and (changed := self._applied(case, change))
        }
        passed = [
            case for case in pairs if case not in budget.reruns.known or budget.reruns.known[case].verdict == "pass"
        ]
        try:
            results = budget.results((pairs[case] for case in passed), self._verdict)
            for case, result in zip(passed, results, strict=True):
                if result.verdict not in ("pass", "skipped") and budget.result(case, self._verdict).verdict == "pass":
                    return result, len(passed)
        finally:
            self.budget.runs_left = budget.runs_left
        was_passing = [case for case in passed if case in budget.reruns.known]
        return None, sum(budget.reruns.known[pairs[case]].verdict == "pass" for case in was_passing)


def _only_snippets(case: Case, change: Change) -> bool:
    return all(name in case.check.axes and case.check.axes[name].role == "snippet" for name in change)


def _for_example(result: CaseResult) -> str:
    return f" ({example_text(result.example)})" if result.example else ""


def _failure_text(member: Attempt, result: CaseResult) -> str:
    if not result.values:
        return "The driver crashes or hangs." if result.verdict == "crash" else "It does not compile or run."
    if result.hash == member.result.hash:
        return "The output stays the same."
    if result.final_verdict == "pass":
        return "An inner pass is still wrong."
    return f"The values change, but are still wrong{_for_example(result)}."


def _inputs(attempt: Attempt) -> list[bytes]:
    return [each.data for each in attempt.frames if each.role == "input"]


def _judged_more_loosely(before: Attempt, after: Attempt) -> bool:
    """Going down to fp16 hides an inaccurate fp32 result inside wider bounds."""
    old, new = before.frames[-1], after.frames[-1]
    if not old.bounds or not new.bounds:
        return False
    if new.layout.dtype.itemsize < old.layout.dtype.itemsize:
        return True
    if old.bounds.shape != new.bounds.shape:
        return False
    with np.errstate(all="ignore"):
        wider = new.bounds.hi - new.bounds.lo > _LOOSER * (
            old.bounds.hi - old.bounds.lo + np.abs(old.bounds.ideal) / 2**23
        )
    return bool(wider.mean() > 0.5)


def _cost(budget: Budget, before: Attempt, after: Attempt) -> float | None:
    """From the best of several runs each, taken in turns. None unless the runners-up bear the best out."""
    if not before.result.values or after.trial.recompile:
        return None
    turns = [[_seconds(budget.attempt(each.trial)) for each in (before, after)] for _ in range(_TIMED_RUNS)]
    old, new = (sorted(times) for times in zip(*turns, strict=True))
    steady = all(0 < times[1] < _TIMING_NOISE * times[0] for times in (old, new))
    return round(new[0] / old[0], 2) if steady else None


def _seconds(attempt: Attempt) -> float:
    return sum(each.run_seconds for each in attempt.outcome.passes) if attempt.outcome else 0.0


def _diff(before: Prepared, after: Prepared) -> str:
    texts = [dict.fromkeys(shader.module.text for shader in job.shaders) for job in (before, after)]
    old, new = ("".join(each).splitlines() for each in texts)
    lines = list(difflib.unified_diff(old, new, "original", "workaround", lineterm="", n=2))
    cut = [f"... {len(lines) - _MOST_DIFF_LINES} more lines"] if len(lines) > _MOST_DIFF_LINES else []
    return "\n".join(lines[:_MOST_DIFF_LINES] + cut)


def _replaced_calls(before: Prepared, after: Prepared) -> tuple[str, ...]:
    kept = {line for shader in after.shaders for line in shader.tree.lines}
    found: set[Construct] = set()
    for tree in (shader.tree for shader in before.shaders):
        found |= constructs_of(tree, {at for at, line in enumerate(tree.lines) if line not in kept})
    return tuple(call.name for call in calls(found))
