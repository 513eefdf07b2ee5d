"""Further runs, as a diagnosis asks for them: remembered, counted against a budget, and kept away from what harms the
driver."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from gpudiag.checks.check import Case
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.ids import Construct
from gpudiag.model.results import CaseResult, Verdict, better
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.jobs import Prepared
from gpudiag.running.programs import programs
from gpudiag.running.runner import Runner

# Budgets count runs, so that a diagnosis is the same on a busy machine. The clock is for drivers that compile slowly.
_MOST_SECONDS = 40.0
_MOST_SECONDS_IN_ALL = 120.0
_MOST_CRASHES = 2
_OUT_OF_TIME = "The diagnosis ran out of time before it had tried everything."


class Stopped(Exception):
    """No more runs. The message becomes the finding's note."""


@dataclass
class Reruns:
    """What all the findings on one target share."""

    runner: Runner
    template: Trial  # the run's seed, library and timeout
    known: dict[Case, CaseResult]
    harmful: list[tuple[Construct, ...]] = field(default_factory=list)  # constructs that crash or hang the driver
    halted: str = ""
    crashes: int = 0
    deadline: float = field(default_factory=lambda: time.monotonic() + _MOST_SECONDS_IN_ALL)


@dataclass
class Budget:
    """One finding's share of the reruns. Any run may raise Stopped."""

    reruns: Reruns
    runs_left: int
    slot: int = 0  # for runs that go one at a time
    repeats: int = 1  # for a failure that comes and goes: how many runs in a row must be right
    deadline: float = field(default_factory=lambda: time.monotonic() + _MOST_SECONDS)
    _repeated: dict[Case, CaseResult] = field(default_factory=dict)

    def trial(self, case: Case) -> Trial:
        return replace(self.reruns.template, case=case, recompile=self.repeats > 1)

    def prepare(self, trial: Trial) -> Prepared | None:
        try:
            return trial.prepare(self.reruns.runner.target.info)
        except (BadInput, Unsupported):
            return None

    def attempt(self, trial: Trial, slot: int | None = None) -> Attempt:
        reruns = self.reruns
        if reruns.halted or reruns.runner.cancel.is_set():
            raise Stopped(reruns.halted or "The run was cancelled before the diagnosis had finished.")
        if self.runs_left <= 0 or time.monotonic() > min(self.deadline, reruns.deadline):
            raise Stopped(_OUT_OF_TIME)
        if reruns.harmful and self._is_harmful(trial):
            reason = "It was not run, since it has a construct that crashes or hangs this driver."
            return Attempt(trial, reruns.runner.target.info, CaseResult(trial.case.id, "skipped", 0, reason))
        self.runs_left -= 1
        attempt = reruns.runner.attempt(trial, self.slot if slot is None else slot)
        reruns.crashes += attempt.status == "crashed"
        if attempt.status in ("hung", "lost") or reruns.crashes >= _MOST_CRASHES:
            reruns.halted = f"The diagnosis stopped, because the driver failed on {trial.case.id}."
        if attempt.status == "stopped":
            raise Stopped(attempt.result.reason)
        return attempt

    def result(self, case: Case, failing: Verdict, slot: int | None = None) -> CaseResult:
        """With repeats, the first run that is no better than `failing`, if there is one."""
        known = self.reruns.known if self.repeats == 1 else self._repeated
        if case not in known:
            for _ in range(self.repeats):
                result = self.attempt(self.trial(case), slot).result
                if not better(result.verdict, failing):
                    break
            known[case] = result
        return known[case]

    def results(self, cases: Iterable[Case], failing: Verdict) -> list[CaseResult]:
        """In all of the target's slots at once."""
        wanted = list(cases)
        new = [case for case in dict.fromkeys(wanted) if self.repeats > 1 or case not in self.reruns.known]
        self.reruns.runner.in_slots(lambda case, slot: self.result(case, failing, slot), new if len(new) > 3 else ())
        return [self.result(case, failing) for case in wanted]

    def _is_harmful(self, trial: Trial) -> bool:
        prepared = self.prepare(trial)
        used = [program.constructs() for program in programs(prepared)] if prepared else []
        return any(constructs.issuperset(harmful) for constructs in used for harmful in self.reruns.harmful)


def spread(cases: Sequence[Case], most: int) -> list[Case]:
    """An even sample, with the first."""
    return list(cases) if len(cases) <= most else [cases[at * len(cases) // most] for at in range(most)]
