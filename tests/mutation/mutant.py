"""A planted fault, and the search for a case that notices it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gpudiag.checks.catalog import default_suite, select
from gpudiag.errors import Unsupported
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.faults import FaultyTarget

_SEVERITY = {"pass": 0, "quirk": 1, "fault": 2}


@dataclass(frozen=True)
class Mutant:
    name: str
    target: str
    likely: tuple[str, ...]  # patterns for the cases to try first
    rewrite: Callable[[str], str] = str
    damage: Callable | None = None  # of the output's bytes, in the likely cases alone


@dataclass
class MutantJudge:
    targets: dict
    seed: int = 1
    _stock: dict = field(default_factory=dict)

    def first_to_notice(self, mutant):
        """The first case whose verdict gets worse, among the likely ones and then the default suite; or None."""
        target = self.targets[mutant.target]
        faulty = FaultyTarget(target, mutant.rewrite, *filter(None, [mutant.damage]))
        for case in dict.fromkeys([*select(mutant.likely), *(() if mutant.damage else default_suite())]):
            trial = Trial(case, self.seed, timeout=120)
            if not mutant.damage and not _is_changed(trial, target.info, mutant.rewrite):
                continue
            result = run_trial(faulty, trial).result
            if result.verdict in ("pass", "skipped"):
                continue
            # A fault that does not compile would be "found" by any suite at all.
            assert result.values, f"{mutant.name} cannot run in {case.id}: {result.reason}"
            if _SEVERITY[result.verdict] > _SEVERITY[self._stock_verdict(mutant.target, trial)]:
                return case
        return None

    def _stock_verdict(self, target, trial):
        if (target, trial.case) not in self._stock:
            self._stock[target, trial.case] = run_trial(self.targets[target], trial).result.verdict
        return self._stock[target, trial.case]


def _is_changed(trial, info, rewrite):
    try:
        return any(rewrite(shader.module.text) != shader.module.text for shader in trial.prepare(info).shaders)
    except Unsupported:
        return False
