"""Everything that is measured about one finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from gpudiag.diagnosis.conditions import Needs, Rate, find_needs
from gpudiag.diagnosis.patterns import Pattern, find_patterns
from gpudiag.diagnosis.shrink import Shrunk, shrink
from gpudiag.diagnosis.suspects import Suspect
from gpudiag.diagnosis.workarounds import Search
from gpudiag.model.ids import Change
from gpudiag.model.results import Verdict, Workaround
from gpudiag.running.attempt import Attempt
from gpudiag.running.budget import Budget, Stopped

_REPRODUCTIONS = 30


@dataclass(frozen=True)
class Depth:
    runs: int
    values: int  # other values tried on each axis that is no snippet
    cures: int


THOROUGH = Depth(runs=500, values=5, cures=3)
BRIEF = Depth(runs=200, values=1, cures=1)  # every machine has quirks, and should not wait long for them


@dataclass
class Study:
    """Filled in step by step, so that one that is cut short still makes a finding."""

    members: list[Attempt]
    suspect: Suspect = field(default_factory=Suspect)
    quirks: list[Attempt] = field(default_factory=list)  # milder damage from the same cause
    needs: Needs = field(default_factory=Needs)
    rate: Rate | None = None  # for a failure that comes and goes
    patterns: list[Pattern] = field(default_factory=list)
    first_wrong_pass: str = ""
    workarounds: list[Workaround] = field(default_factory=list)
    pairs_tried: int = 0
    shrunk: Shrunk | None = None
    note: str = ""

    def __post_init__(self) -> None:
        self.members = sorted(self.members, key=_clearest_first)

    @property
    def leader(self) -> Attempt:
        return self.members[0]

    @property
    def verdict(self) -> Verdict:
        return self.leader.result.verdict

    @property
    def cures(self) -> list[Workaround]:
        return [each for each in self.workarounds if each.verified]

    def absorb(self, other: "Study") -> None:
        """For one that turns out to have the same cause."""
        changes = {each.change for each in self.workarounds}
        self.workarounds = [
            *self.cures,
            *(each for each in other.cures if each.change not in changes),
            *self.workarounds[len(self.cures) :],
        ]
        self.members += other.members
        self.quirks += other.quirks
        other.members = []

    def investigate(
        self, budget: Budget, depth: Depth, also_broken: Callable[[Attempt], bool] = lambda _: False
    ) -> None:
        self.members.sort(key=lambda each: (also_broken(each), _clearest_first(each)))
        if self.rate:
            budget.repeats = self.rate.repeats
        try:
            attempt = self._reproduce(budget, self.leader) if self.leader.result.values else None
            if attempt:
                self._read(budget, attempt)
            if self.leader.only_together or (self.rate and not self.rate.failed):
                return
            if self.verdict != "crash" and not self.rate:
                self.needs = find_needs(budget, self.leader, depth.values)
            self._search(budget, depth, also_broken)
            if attempt and not self.rate:
                self.shrunk = shrink(budget, attempt, self._passing_changes())
        except Stopped as reason:
            self.note = str(reason)

    def _reproduce(self, budget: Budget, member: Attempt) -> Attempt | None:
        """Evidence keeps only a probe's worst values, and a pattern needs the right ones too."""
        trial = replace(member.trial, recompile=bool(self.rate))
        if not member.only_together:
            trial = replace(trial, sharing=())
        for _ in range(_REPRODUCTIONS if self.rate else 1):
            if (attempt := budget.attempt(trial)).result.verdict == member.result.verdict:
                return attempt
        return None

    def _read(self, budget: Budget, attempt: Attempt) -> None:
        step = attempt.result.first_wrong_pass
        if step is not None and attempt.prepared:
            passes, shader = attempt.prepared.job.passes, attempt.prepared.shaders[step]
            self.first_wrong_pass = f"{step + 1} of {len(passes)} ({passes[step].title or shader.paths[0]})"
        # A probe shows the construct's own pattern, which a kernel blurs.
        probe = next((each for each in self.members[1:] if each.result.id == self.suspect.probe), None)
        self.patterns = find_patterns(((probe and self._reproduce(budget, probe)) or attempt).frames)

    def _search(self, budget: Budget, depth: Depth, also_broken: Callable[[Attempt], bool]) -> None:
        search = Search(budget, [each for each in self.members if not each.only_together], depth.cures, also_broken)
        try:
            search.run()
        finally:
            self.workarounds = sorted(search.found, key=lambda each: not each.verified)
            self.pairs_tried = search.pairs_tried

    def _passing_changes(self) -> Sequence[Change]:
        case = self.leader.case
        cures = [
            Change.parse(each.change)
            for each in self.cures
            if each.case == case.changed(**Change.parse(each.change)).id
        ]
        axes = case.check.axes
        singles = [Change({each.axis: each.passes[0]}) for each in self.needs.conditions if not axes[each.axis].pattern]
        return [*(change for change in cures if change.keys() <= axes.keys()), *singles]


def _clearest_first(each: Attempt) -> tuple[object, ...]:
    """A sort key: a case whose output is wrong, that has something to change, and that is near the defaults."""
    axes = each.case.check.axes
    unusual = [axes[name].role for name, value in each.case.choices if value != axes[name].values[0]]
    return (
        each.only_together,
        each.result.output_verdict is not None,
        not each.case.changeable,
        each.case.check.kind == "probe",
        unusual.count("workload"),
        len(unusual),
    )
