"""The run, made here or read from a report, that a case was opened from."""

from dataclasses import dataclass

from gpudiag.model.results import TargetReport, better, worst
from gpudiag.session import Run
from gpudiag.workbench.shown import Shown, from_evidence


@dataclass(frozen=True)
class Origin:
    run: Run
    target: TargetReport

    @classmethod
    def of(cls, run: Run | None, target_id: str) -> "Origin | None":
        return next((cls(run, each) for each in run.report.targets if each.id == target_id), None) if run else None

    def cause(self, case_id: str) -> str:
        """The snippet that the diagnosis blames, if any."""
        findings = (each for each in self.target.findings if case_id in each.cases)
        return next((each.axis for finding in findings for each in finding.conditions if each.cause), "")

    def unreproduced(self, case_id: str, here: Shown) -> str:
        """A sentence if the run has the case as worse than it is here, with nothing changed."""
        minimal = (each.verdict for each in self.target.findings if each.minimal and each.minimal.case == case_id)
        there = worst([*(each.verdict for each in self.target.cases if each.id == case_id), *minimal, "pass"])
        if not (here.info and better(here.result.verdict, there)):
            return ""
        return (
            f"Not reproduced: this case is a {there} on {self.target.renderer} in the results that it was opened "
            f"from, and a {here.result.verdict} now on {here.info.renderer}. That does not clear the {there}."
        )

    def stored(self, key: str) -> "Stored | None":
        """`key` is a case's id, or a finding's `minimal.evidence`. Slow, and raises BadInput for damaged evidence."""
        if not (evidence := self.run.evidence.get((self.target.id, key))):
            return None
        result = next((each for each in self.target.cases if each.id == key), None)
        shown = from_evidence(evidence, result, self.target.info)
        return Stored(evidence.case, shown, own_inputs=not result, kept_texels=len(evidence.kept_texels))


@dataclass(frozen=True)
class Stored:
    case_id: str
    shown: Shown
    own_inputs: bool  # a finding's minimal case has the id of a case, but not its inputs
    kept_texels: int  # zero if all were kept
