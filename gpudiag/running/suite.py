"""Runs many cases on one target, in all its slots at once."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from msgspec import structs

from gpudiag.running.trial import Attempt, Trial, run_trial
from gpudiag.targets.target import Target

_ONLY_TOGETHER = "It passes in a program of its own, and fails in one that it shares with other checks."


def run_trials(
    target: Target, trials: Sequence[Trial], on_attempt: Callable[[Attempt], None], cancel: threading.Event
) -> None:
    """Calls `on_attempt` from several threads. After a cancel, the remaining trials are left out."""
    pending = deque(groups_of(trials))

    def drain(slot: int) -> None:
        while not cancel.is_set():
            try:
                group = pending.popleft()
            except IndexError:
                return
            _run_group(target, group, slot, on_attempt, cancel)

    slots = max(1, min(target.slots, len(pending)))
    with ThreadPoolExecutor(slots, thread_name_prefix=target.info.id) as pool:
        list(pool.map(drain, range(slots)))


def groups_of(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials that can reuse each other's programs stay in one slot. The largest groups start first."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.case.check.batch or trial.case.check.name, []).append(trial)
    return sorted(groups.values(), key=len, reverse=True)


def _run_group(
    target: Target, group: list[Trial], slot: int, on_attempt: Callable[[Attempt], None], cancel: threading.Event
) -> None:
    company = tuple(dict.fromkeys(trial.case.check.name for trial in group))
    sharing = len(company) > 1
    for trial in group:
        if cancel.is_set():
            return
        attempt = run_trial(target, replace(trial, company=company) if sharing else trial, slot)
        status = attempt.outcome.status if attempt.outcome else "done"
        if sharing and attempt.result.verdict in ("crash", "fault", "mismatch", "error"):
            # A shared program that does not even run would take every case in it down.
            sharing = status == "done"
            if status != "lost":
                attempt = _confirmed_alone(target, attempt, trial, slot)
        on_attempt(attempt)


def _confirmed_alone(target: Target, together: Attempt, trial: Trial, slot: int) -> Attempt:
    alone = run_trial(target, trial, slot)
    if together.result.values and alone.result.verdict in ("pass", "quirk"):
        return replace(together, result=structs.replace(together.result, note=_ONLY_TOGETHER))
    return alone
