"""An experiment with no expected values: targets are compared with each other, and none of them is the truth."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from gpudiag.diagnosis.patterns import find_patterns
from gpudiag.experiments.experiment import ExperimentCheck, Tolerance
from gpudiag.model.results import CaseResult, Evidence, Finding, Verdict
from gpudiag.oracle.judge import Judged
from gpudiag.oracle.summary import number_text, summarise

_SHOWN_VALUES = 8


def compare_targets(
    check: ExperimentCheck, outputs: Mapping[str, tuple[CaseResult, Evidence]]
) -> dict[str, tuple[CaseResult, Evidence, Finding | None]]:
    """By target id, for one case. The output that most targets share is what the others are measured from."""
    if len(outputs) < 2:
        return {name: (_alone(result, evidence), evidence, None) for name, (result, evidence) in outputs.items()}
    usual = Counter(result.hash for result, _ in outputs.values()).most_common(1)[0][0]
    base = next(name for name, (result, _) in outputs.items() if result.hash == usual)
    frame = outputs[base][1].frames[-1]
    bounds = (check.tolerance or Tolerance()).around(frame.values(), frame.layout)
    compared: dict[str, tuple[CaseResult, Evidence, Finding | None]] = {}
    for name, (result, evidence) in outputs.items():
        frames = [*map(Judged.from_stored, evidence.frames[:-1]), Judged(evidence.frames[-1], bounds)]
        judged = summarise(result.id, frames, shipped=False, texelwise=False)
        others = ", ".join(each for each in outputs if each != name) if name == base else base
        # With no tolerance from the author, a difference is nobody's mistake.
        verdict: Verdict = "pass" if not judged.failures else "mismatch" if check.tolerance else "quirk"
        note = f"It has no expected values, so it was compared with {others}."
        judged = replace(judged, verdict=verdict, values=frames[-1].grades.size, first_wrong_pass=None, note=note)
        finding = _finding(check, judged, frames, base) if judged.failures else None
        compared[name] = judged, replace(evidence, frames=tuple(each.stored() for each in frames)), finding
    return compared


def _alone(result: CaseResult, evidence: Evidence) -> CaseResult:
    frame = evidence.frames[-1]
    values = frame.values().ravel()
    shown = ", ".join(number_text(value, frame.layout) for value in values[:_SHOWN_VALUES])
    output = f"Its output is {shown}{', ...' if values.size > _SHOWN_VALUES else '.'}"
    reason = "It ran, but there are no expected values and no second target to compare with."
    return replace(result, verdict="skipped", reason=reason, note=output)


def _finding(check: ExperimentCheck, result: CaseResult, frames: list[Judged], base: str) -> Finding:
    amount = "by more than the author's tolerance" if check.tolerance else "(the author set no tolerance)"
    return Finding(
        f"{check.case().topic.title}: results differ from those on {base}",
        result.verdict,
        (result.id,),
        (),
        f"{result.failures:,} of {result.values:,} values differ {amount}. Either target may be the better one; "
        f'"expected" and "wrong" here go by what {base} gave.',
        example=result.example,
        patterns=tuple(each.sentence for each in find_patterns(frames)),
        advice="Send the report to whoever wrote the experiment.",
    )
