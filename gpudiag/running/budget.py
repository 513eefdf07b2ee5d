"""Further runs for a diagnosis: remembered, counted against a budget, and kept away from what harms the driver."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from gpudiag.checks.check import Case
from gpudiag.diagnosis.constructs import programs
from gpudiag.diagnosis.observed import better
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.results import CaseResult, Verdict
from gpudiag.running.jobs import Prepared
from gpudiag.running.trial import Attempt, Trial, run_trial
from gpudiag.targets.target import Target

# Budgets count runs, so that a diagnosis is the same on a busy machine. The clock is for drivers that compile slowly.
_MOST_SECONDS = 40.0
_MOST_SECONDS_IN_ALL = 120.0
_MOST_CRASHES = 2
_OUT_OF_TIME = "The diagnosis ran out of time before it had tried everything."


class Stopped(Exception):
    """No more runs. The message becomes the finding's note."""


@dataclass
class Bench:
    """What all the findings on one target share."""

    target: Target
    template: Trial  # the run's seed, library and timeout
    known: dict[Case, CaseResult]
    cancel: threading.Event
    harmful: list[tuple[str, ...]] = field(default_factory=list)  # constructs that crash or hang the driver
    halted: str = ""
    crashes: int = 0
    deadline: float = field(default_factory=lambda: time.monotonic() + _MOST_SECONDS_IN_ALL)


@dataclass
class Lab:
    """One finding's share of the bench. Any run may raise Stopped."""

    bench: Bench
    runs_left: int
    slot: int = 0  # for runs that go one at a time
    repeats: int = 1  # for a failure that comes and goes: how many runs in a row must be right
    deadline: float = field(default_factory=lambda: time.monotonic() + _MOST_SECONDS)
    _repeated: dict[Case, CaseResult] = field(default_factory=dict)

    def trial(self, case: Case) -> Trial:
        return replace(self.bench.template, case=case, recompile=self.repeats > 1)

    def prepare(self, trial: Trial) -> Prepared | None:
        try:
            return trial.prepare(self.bench.target.info)
        except (BadInput, Unsupported):
            return None

    def attempt(self, trial: Trial, slot: int | None = None) -> Attempt:
        bench = self.bench
        if bench.halted or bench.cancel.is_set():
            raise Stopped(bench.halted or "The run was cancelled before the diagnosis had finished.")
        if self.runs_left <= 0 or time.monotonic() > min(self.deadline, bench.deadline):
            raise Stopped(_OUT_OF_TIME)
        if bench.harmful and self._is_harmful(trial):
            reason = "It was not run, since it has a construct that crashes or hangs this driver."
            return Attempt(trial, bench.target.info, CaseResult(trial.case.id, "skipped", 0, reason))
        self.runs_left -= 1
        attempt = run_trial(bench.target, trial, self.slot if slot is None else slot)
        bench.crashes += attempt.status == "crashed"
        if attempt.status in ("hung", "lost") or bench.crashes >= _MOST_CRASHES:
            bench.halted = f"The diagnosis stopped, because the driver failed on {trial.case.id}."
        if attempt.status == "stopped":
            raise Stopped(attempt.result.reason)
        return attempt

    def result(self, case: Case, failing: Verdict, slot: int | None = None) -> CaseResult:
        """With repeats, the first run that is no better than `failing`, if there is one."""
        known = self.bench.known if self.repeats == 1 else self._repeated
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
        new = [case for case in dict.fromkeys(wanted) if self.repeats > 1 or case not in self.bench.known]
        slots = min(self.bench.target.slots, len(new) // 2)
        if slots > 1:
            with ThreadPoolExecutor(slots) as pool:
                list(
                    pool.map(lambda slot: [self.result(case, failing, slot) for case in new[slot::slots]], range(slots))
                )
        return [self.result(case, failing) for case in wanted]

    def _is_harmful(self, trial: Trial) -> bool:
        prepared = self.prepare(trial)
        used = [program.constructs() for program in programs(prepared)] if prepared else []
        return any(constructs.issuperset(harmful) for constructs in used for harmful in self.bench.harmful)


def spread(cases: Sequence[Case], most: int) -> list[Case]:
    """An even sample, with the first."""
    return list(cases) if len(cases) <= most else [cases[at * len(cases) // most] for at in range(most)]
