"""Everything that is measured about one finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from gpudiag.diagnosis.conditions import Needs, Rate, find_needs
from gpudiag.diagnosis.observed import Observed, clearest_first
from gpudiag.diagnosis.patterns import Pattern, find_patterns
from gpudiag.diagnosis.shrink import Shrunk, shrink
from gpudiag.diagnosis.suspects import Suspect
from gpudiag.diagnosis.workarounds import Change, Search, parse_change
from gpudiag.model.results import Verdict, Workaround
from gpudiag.running.budget import Lab, Stopped
from gpudiag.running.trial import Attempt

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

    members: list[Observed]
    suspect: Suspect = field(default_factory=Suspect)
    quirks: list[Observed] = field(default_factory=list)  # milder damage from the same cause
    needs: Needs = field(default_factory=Needs)
    rate: Rate | None = None  # for a failure that comes and goes
    patterns: list[Pattern] = field(default_factory=list)
    first_wrong_pass: str = ""
    workarounds: list[Workaround] = field(default_factory=list)
    pairs_tried: int = 0
    shrunk: Shrunk | None = None
    note: str = ""

    def __post_init__(self) -> None:
        self.members = sorted(self.members, key=clearest_first)

    @property
    def leader(self) -> Observed:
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

    def investigate(self, lab: Lab, depth: Depth, also_broken: Callable[[Observed], bool] = lambda _: False) -> None:
        self.members.sort(key=lambda each: (also_broken(each), clearest_first(each)))
        if self.rate:
            lab.repeats = self.rate.repeats
        try:
            attempt = self._reproduce(lab, self.leader) if self.leader.result.values else None
            if attempt:
                self._read(lab, attempt)
            if self.leader.only_together or (self.rate and not self.rate.failed):
                return
            if self.verdict != "crash" and not self.rate:
                self.needs = find_needs(lab, self.leader, depth.values)
            self._search(lab, depth, also_broken)
            if attempt and not self.rate:
                self.shrunk = shrink(lab, attempt, self._passing_changes())
        except Stopped as reason:
            self.note = str(reason)

    def _reproduce(self, lab: Lab, member: Observed) -> Attempt | None:
        """Evidence keeps only a probe's worst values, and a pattern needs the right ones too."""
        trial = replace(member.trial, recompile=bool(self.rate))
        if not member.only_together:
            trial = replace(trial, company=())
        for _ in range(_REPRODUCTIONS if self.rate else 1):
            if (attempt := lab.attempt(trial)).result.verdict == member.result.verdict:
                return attempt
        return None

    def _read(self, lab: Lab, attempt: Attempt) -> None:
        step = attempt.result.first_wrong_pass
        if step is not None and attempt.prepared:
            steps = attempt.prepared.plan.steps
            self.first_wrong_pass = f"{step + 1} of {len(steps)} ({steps[step].title or steps[step].shader})"
        # A probe shows the construct's own pattern, which a kernel blurs.
        probe = next((each for each in self.members[1:] if each.result.id == self.suspect.probe), None)
        self.patterns = find_patterns(((probe and self._reproduce(lab, probe)) or attempt).frames)

    def _search(self, lab: Lab, depth: Depth, also_broken: Callable[[Observed], bool]) -> None:
        search = Search(lab, [each for each in self.members if not each.only_together], depth.cures, also_broken)
        try:
            search.run()
        finally:
            self.workarounds = sorted(search.found, key=lambda each: not each.verified)
            self.pairs_tried = search.pairs_tried

    def _passing_changes(self) -> Sequence[Change]:
        case = self.leader.case
        cures = [
            parse_change(each.change)
            for each in self.cures
            if each.case == case.changed(**parse_change(each.change)).id
        ]
        axes = case.check.axes
        singles = [{each.axis: each.passes[0]} for each in self.needs.conditions if not axes[each.axis].pattern]
        return [*(change for change in cures if change.keys() <= axes.keys()), *singles]
