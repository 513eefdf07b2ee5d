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
    # A shared program that did not run, and its case's own result, until some member fails alone and so explains it.
    unexplained: tuple[Attempt, Attempt] | None = None
    for trial in group:
        if cancel.is_set():
            break
        attempt = run_trial(target, replace(trial, company=company) if sharing else trial, slot)
        status = attempt.status or "done"
        if sharing and attempt.result.verdict in ("crash", "fault", "mismatch", "error"):
            # A shared program that does not even run would take every case in it down.
            sharing = status == "done"
            alone = attempt if status == "lost" else run_trial(target, trial, slot)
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
        on_attempt(unexplained[1] if cancel.is_set() else _only_together(unexplained[0]))


def _only_together(attempt: Attempt) -> Attempt:
    return replace(attempt, result=structs.replace(attempt.result, note=_ONLY_TOGETHER))
