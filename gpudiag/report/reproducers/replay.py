"""Runs a report's failing jobs on this machine, and says which fail here too."""

import threading
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal

import numpy as np
from msgspec import Struct

from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.job import Outcome
from gpudiag.model.results import WORST_FIRST, CaseResult, Verdict
from gpudiag.model.target import TargetInfo
from gpudiag.numerics.bounds import FAULT
from gpudiag.oracle.judge import judge
from gpudiag.report.archive.store import Key
from gpudiag.report.reproducers.failure import Reproduction, portable, reproduction
from gpudiag.running.attempt import DEFAULT_TIMEOUT
from gpudiag.running.limits import require_within_limits
from gpudiag.session import Run
from gpudiag.targets.target import Target
from gpudiag.wording import counted

Status = Literal["reproduces", "differs", "passes", "skipped"]
_NOT_HERE = "It does not reproduce here, which does not clear the report's machine:"


class Replayed(Struct, frozen=True):
    case: str
    source: str  # the report's target
    target: str  # this machine's
    status: Status  # "differs": it goes wrong here, but in another way
    detail: str
    verdict: Verdict  # in the report


def stored_cases(run: Run, patterns: Sequence[str] = ()) -> list[Key]:
    """The cases that went wrong and have their job stored, the worst first. Raises BadInput for a pattern with none."""
    cases = [(target.id, case) for target in run.report.targets for case in target.cases if case.verdict != "pass"]
    cases.sort(key=lambda pair: WORST_FIRST.index(pair[1].verdict))
    keys = [(target, case.id) for target, case in cases if (target, case.id) in run.evidence]
    for pattern in patterns:
        if not any(_matches(case, pattern) for _, case in keys):
            raise BadInput(f"No failing case in the report matches {pattern!r}.")
    return [key for key in keys if not patterns or any(_matches(key[1], pattern) for pattern in patterns)]


def _matches(case_id: str, pattern: str) -> bool:
    return any(fnmatchcase(case_id, pattern.strip() + rest) for rest in ("", ".*", ":*"))


def replay(
    run: Run,
    targets: Sequence[Target],
    keys: Sequence[Key] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    cancel: threading.Event | None = None,
) -> Iterator[Replayed]:
    """Each case runs on the targets of its own API. A case or a target with no such partner meets all the others."""
    keys = stored_cases(run) if keys is None else keys
    infos = {target.id: target.info for target in run.report.targets}
    results = {(target.id, case.id): case for target in run.report.targets for case in target.cases}
    stored_apis, local_apis = {infos[source].api for source, _ in keys}, {target.info.api for target in targets}
    for target in targets:
        api, seen = target.info.api, set()
        for source, case in sorted(keys, key=lambda key: infos[key[0]].api != api):
            own = infos[source].api == api
            if cancel and cancel.is_set():
                return
            if own or ((infos[source].api not in local_apis or api not in stored_apis) and case not in seen):
                seen.add(case)
                result = results[source, case]
                status, detail = _replay_one(run, infos[source], result, target, timeout)
                yield Replayed(case, source, target.info.id, status, detail, result.verdict)


def _replay_one(run: Run, source: TargetInfo, result: CaseResult, target: Target, timeout: float) -> tuple[Status, str]:
    stored = run.evidence[source.id, result.id]
    try:
        evidence = portable(stored, run.report, source, target.info)
        wanted = reproduction(evidence)
        require_within_limits(wanted.job, target.info)
    except Unsupported as reason:
        return "skipped", str(reason)
    if not wanted.wrong and evidence.has_output:
        return "skipped", "The report holds no expected values for it."
    status, detail = _judged(wanted, result, target.run(wanted.job, timeout))
    return status, detail if evidence is stored else f"{detail} Rebuilt for this target from the stored inputs."


def _judged(wanted: Reproduction, stored: CaseResult, outcome: Outcome) -> tuple[Status, str]:
    message = outcome.message.strip().partition("\n")[0]
    if outcome.status in ("stopped", "error", "unsupported") or not outcome.reached_driver:
        return "skipped", message
    if outcome.status != "done":
        same = not wanted.wrong and (outcome.status == "rejected") == (stored.verdict != "crash")
        refusal = "The compiler refused the shader: " if outcome.status == "rejected" else ""
        return "reproduces" if same else "differs", f"{refusal}{message}"
    then = wanted.wrong
    if not then:
        return "passes", f"{_NOT_HERE} it compiles and runs to the end."
    now = judge(wanted.job, outcome, wanted.oracle)[1][-1]
    with np.errstate(all="ignore"):
        worst_now = now.grades >= max(then.grade, 1)
    if not worst_now.any():
        return "passes", f"{_NOT_HERE} {'only a quirk remains' if now.grade else 'every value is right'}."
    detail = f"{np.count_nonzero(worst_now):,} of {counted(worst_now.size, 'value')} wrong"
    if now.grade == FAULT > then.grade:
        return "differs", f"{detail}, some by more than the specification allows."
    if not (worst_now & (then.grades > 0)).any():
        return "differs", f"{detail}, but not those in the report."
    same_bits = now.values().tobytes() == then.values().tobytes()
    return "reproduces", f"{detail}, with {'the same' if same_bits else 'other'} bits."
