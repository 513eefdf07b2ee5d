"""What the diagnosis keeps of each case of a run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gpudiag.checks.check import Case
from gpudiag.diagnosis.constructs import Program, programs
from gpudiag.model.job import Status
from gpudiag.model.results import WORST_FIRST, CaseResult, Verdict
from gpudiag.running.trial import Attempt, Trial

Symptom = Literal["none", "unwritten", "not finite", "special lost", "wrong"]

_NOT_FINITE = ("NaN", "+Inf", "-Inf")


@dataclass(frozen=True, eq=False)
class Observed:
    trial: Trial
    result: CaseResult
    status: Status | None
    programs: tuple[Program, ...]

    @classmethod
    def of(cls, attempt: Attempt) -> "Observed":
        return cls(
            attempt.trial, attempt.result, attempt.status, programs(attempt.prepared) if attempt.prepared else ()
        )

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def family(self) -> str:
        return self.case.check.family

    @property
    def only_together(self) -> bool:
        """Whether a fault was seen in a program that it shared with other checks, and not alone."""
        return bool(self.trial.company) and self.result.verdict not in ("pass", "quirk", "skipped")

    @property
    def suspect_programs(self) -> tuple[Program, ...]:
        """The first wrong pass, where one is known."""
        step = self.result.first_wrong_pass
        return self.programs if step is None else self.programs[step : step + 1] or self.programs

    @cached_property
    def choices(self) -> frozenset[str]:
        """Those that its shaders' text may not show. A default workload is no more than the absence of the others."""
        axes = self.case.check.axes
        return frozenset(
            f"{name}={value}"
            for name, value in self.case.choices
            if axes[name].role == "setting"
            or (axes[name].role == "workload" and name != "stage" and value != axes[name].values[0])
        )

    def has(self, constructs: tuple[str, ...]) -> bool:
        return any((each.constructs() | self.choices).issuperset(constructs) for each in self.suspect_programs)


def symptom(result: CaseResult) -> Symptom:
    if not (example := result.example):
        return "none"
    if example.actual == "never written":
        return "unwritten"
    if example.expected in _NOT_FINITE:
        return "special lost"
    return "not finite" if example.actual in _NOT_FINITE else "wrong"


def output_verdict(result: CaseResult) -> Verdict:
    return result.output_verdict or result.verdict


def better(verdict: Verdict, than: Verdict) -> bool:
    return verdict in ("pass", "quirk") and WORST_FIRST.index(verdict) > WORST_FIRST.index(than)


def changeable(case: Case) -> list[str]:
    """The axes that a programmer chooses, snippets first."""
    return [name for role in ("snippet", "setting") for name, _ in case.choices if case.check.axes[name].role == role]


def clearest_first(each: Observed) -> tuple[object, ...]:
    """A sort key: a case whose output is wrong, that has something to change, and that is near the defaults."""
    axes = each.case.check.axes
    unusual = [axes[name].role for name, value in each.case.choices if value != axes[name].values[0]]
    return (
        each.only_together,
        each.result.output_verdict is not None,
        not changeable(each.case),
        each.case.check.kind == "probe",
        unusual.count("workload"),
        len(unusual),
    )
