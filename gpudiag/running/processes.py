"""Spreads a large run over processes. A real GPU answers faster than one interpreter can plan and judge."""

import copyreg
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from dataclasses import replace
from multiprocessing.synchronize import Event
from typing import TypeVar

from msgspec import structs

from gpudiag.checks.catalog import find_case, is_listed
from gpudiag.checks.check import Case
from gpudiag.errors import Unavailable
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.runner import Runner, groups_of
from gpudiag.targets.discovery import open_target
from gpudiag.targets.target import Target
from gpudiag.targets.watched import WatchedTarget

Digest = TypeVar("Digest")

_FEWEST_TRIALS = 500  # below this, starting the processes costs more than it saves
_MOST_PROCESSES = 10  # each has a driver of its own in memory
_CUT_SHORT = "It was under way when the GPU was reset or the run was cancelled."

copyreg.pickle(Case, lambda case: (find_case, (case.id,)))

_opened: tuple[Target, Event] | None = None


def processes_for(target: Target, trials: Sequence[Trial]) -> int:
    """0 where threads do as well. A software driver needs the cores itself."""
    count = min(_MOST_PROCESSES, (os.cpu_count() or 1) * 2 // 3)
    stock = all(is_listed(trial.case.check) and not trial.library.edits for trial in trials)
    suited = isinstance(target, WatchedTarget) and not target.info.software and stock
    return count if suited and count > 1 and len(trials) >= _FEWEST_TRIALS else 0


def run_in_processes(
    target: Target,
    trials: Sequence[Trial],
    processes: int,
    digest: Callable[[Attempt], Digest],
    on_digest: Callable[[Digest], None],
    cancel: threading.Event,
) -> None:
    """`digest`, a module's function, picks what travels back. It ends early if the GPU is reset or a process dies."""
    assert isinstance(target, WatchedTarget)
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    with ProcessPoolExecutor(processes, context, _open, (target.info.id, stop)) as pool:
        pending = {pool.submit(_run, share, digest) for share in _shares(trials)}
        while pending:
            done, pending = wait(pending, 0.1, FIRST_COMPLETED)
            if cancel.is_set():
                stop.set()
            for digests, resets in (future.result() for future in done if not future.exception()):
                target.count_resets(resets)
                for each in digests:
                    on_digest(each)


def _shares(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Each precision has programs of its own, so a group splits there at no cost. The longest start first."""
    shares: dict[tuple[int, str], list[Trial]] = {}
    for index, group in enumerate(groups_of(trials)):
        for trial in group:
            shares.setdefault((index, trial.case.axes.get("precision", "")), []).append(trial)
    # Bounds are worked out for each region, and the special ones take longest.
    return sorted(shares.values(), key=lambda share: -sum(each.case.axes.get("region") == "special" for each in share))


def _open(name: str, stop: Event) -> None:
    global _opened
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent turns Ctrl+C into `stop`
    try:
        target = open_target(name)
    except Unavailable:
        return
    _opened = target, stop
    threading.Thread(target=_watch, args=(target, stop), daemon=True).start()


def _watch(target: Target, stop: Event) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    while parent.is_alive():
        parent.join(0.1)
        if stop.is_set():
            target.close()
    os._exit(1)


def _run(trials: list[Trial], digest: Callable[[Attempt], Digest]) -> tuple[list[Digest], int]:
    if not _opened:
        return [], 0
    target, stop = _opened
    digests, resets, ended = [], 0, threading.Event()

    def keep(attempt: Attempt) -> None:
        nonlocal resets
        if attempt.status != "stopped":
            digests.append(digest(attempt))
        elif stop.is_set():
            # It may be what reset the GPU. Any other case that was not reached is left to the parent.
            digests.append(digest(replace(attempt, result=structs.replace(attempt.result, reason=_CUT_SHORT))))
        if attempt.status == "lost":
            resets += 1
            stop.set()
        if stop.is_set():
            ended.set()

    if not stop.is_set():
        Runner(target, ended).run_all(trials, keep)
    return digests, resets
