"""What an edit fixed and broke, over every case that uses the file."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from gpudiag.checks.check import Case
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.results import Verdict
from gpudiag.model.target import TargetInfo
from gpudiag.running.attempt import Attempt, Trial
from gpudiag.running.jobs import shader_of
from gpudiag.running.runner import Runner
from gpudiag.shader.library import Library, variant_of
from gpudiag.targets.target import Target

Effect = Literal["broken", "fixed", "still wrong", "not run", "still right"]
EFFECTS: tuple[Effect, ...] = ("broken", "fixed", "still wrong", "not run", "still right")


@dataclass(frozen=True)
class Impact:
    case: Case  # as it ran with the edit
    before: Verdict
    after: Verdict

    @property
    def effect(self) -> Effect:
        if "skipped" in (self.before, self.after):
            return "not run"
        if self.before == "pass":
            return "still right" if self.after == "pass" else "broken"
        return "fixed" if self.after == "pass" else "still wrong"


def users(path: str, cases: Iterable[Case], base: Library, info: TargetInfo) -> Iterator[tuple[Case, Case]]:
    """Each case that includes the file, twice. For a variant that `base` lacks: each case with that axis, as it is
    and switched to the variant."""
    snippet, variant = variant_of(path) or ("", "")
    own = path not in base.files()
    for case in cases:
        chosen = case.axes.get(snippet)
        if own and chosen:
            if _includes(case, f"snippets/{snippet}/{chosen}.glsl", base, info):
                yield case, case.changed(**{snippet: variant})
        elif not own and chosen in (None, variant) and _includes(case, path, base, info):
            yield case, case


def _includes(case: Case, path: str, library: Library, info: TargetInfo) -> bool:
    with suppress(BadInput, Unsupported):
        return any(path in shader_of(step, case.axes, library, info).paths for step in Trial(case).plan(info).steps)
    return False


def measure(
    target: Target,
    pairs: Sequence[tuple[Case, Case]],
    edited: Trial,
    base: Library,
    on_progress: Callable[[int, int], object],
    cancel: threading.Event,
) -> list[Impact]:
    """`edited` gives the library and the seed. After a cancel, cases that were not reached are `skipped`."""
    original = replace(edited, library=base)
    trials = [[replace(original, case=case) for case, _ in pairs]]
    trials.append([replace(edited, case=case) for case in dict.fromkeys(case for _, case in pairs)])
    verdicts: dict[tuple[Library, Case], Verdict] = {}

    def record(attempt: Attempt) -> None:
        verdicts[attempt.trial.library, attempt.case] = attempt.result.verdict
        on_progress(len(verdicts), sum(map(len, trials)))

    for each in trials if edited.library != base else trials[:1]:
        Runner(target, cancel).run_all(each, record)
    impacts = [
        Impact(after, verdicts.get((base, before), "skipped"), verdicts.get((edited.library, after), "skipped"))
        for before, after in pairs
    ]
    return sorted(dict.fromkeys(impacts), key=lambda impact: EFFECTS.index(impact.effect))
