"""The runner: it owns a target's slots, and what is remembered in each, for the suite and the diagnosis alike."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import structs

from gpudiag.model.results import FAILURES
from gpudiag.oracle.oracle import Memo
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.parallel import in_parallel
from gpudiag.running.trial import run_trial
from gpudiag.targets.target import Target

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ONLY_TOGETHER = "It passes in a program of its own, and fails in one that it shares with other checks."


class Runner:
    def __init__(self, target: Target, cancel: threading.Event | None = None) -> None:
        self.target, self.cancel = target, cancel or threading.Event()
        self._memos = [Memo() for _ in range(target.slots)]

    def attempt(self, trial: Trial, slot: int = 0) -> Attempt:
        return run_trial(self.target, trial, slot, self._memos[slot])

    def in_slots(self, work: Callable[[_Item, int], _Result], items: Iterable[_Item]) -> list[_Result]:
        """`work` gets each item with a slot to run its trials in."""
        return in_parallel(work, items, self.target.slots)

    def run_all(self, trials: Sequence[Trial], on_attempt: Callable[[Attempt], None]) -> None:
        """Calls `on_attempt` from several threads. After a cancel, the remaining trials are left out."""
        self.in_slots(partial(self._run_group, on_attempt), groups_of(trials))

    def _run_group(self, on_attempt: Callable[[Attempt], None], group: list[Trial], slot: int) -> None:
        checks = tuple(dict.fromkeys(trial.case.check.name for trial in group))
        shares = len(checks) > 1
        # A shared program that did not run, and its case's own result, until some member fails alone and explains it.
        unexplained: tuple[Attempt, Attempt] | None = None
        for trial in group:
            if self.cancel.is_set():
                break
            attempt = self.attempt(replace(trial, sharing=checks) if shares else trial, slot)
            status = attempt.status or "done"
            if shares and attempt.result.verdict in (*FAILURES, "error"):
                # A shared program that does not even run would take every case in it down.
                shares = status == "done"
                alone = attempt if status == "lost" else self.attempt(trial, slot)
                if alone.result.verdict not in ("pass", "quirk"):
                    attempt = attempt if alone.result.unreached else alone
                elif attempt.result.values:
                    attempt = _only_together(attempt)
                elif status in ("crashed", "rejected"):
                    unexplained = attempt, alone
                    continue
                else:  # several built-ins may be merely slow to compile
                    attempt = alone
            if unexplained and attempt.status not in (None, "done"):
                on_attempt(unexplained[1])
                unexplained = None
            on_attempt(attempt)
        if unexplained:
            on_attempt(unexplained[1] if self.cancel.is_set() else _only_together(unexplained[0]))


def groups_of(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials that can reuse each other's programs stay in one slot. The largest groups start first."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.case.check.batch or trial.case.check.name, []).append(trial)
    return sorted(groups.values(), key=len, reverse=True)


def _only_together(attempt: Attempt) -> Attempt:
    return replace(attempt, result=structs.replace(attempt.result, note=_ONLY_TOGETHER))
