"""An experiment with no expected values: targets are compared with each other, and none of them is the truth."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from gpudiag.diagnosis.patterns import find_patterns
from gpudiag.experiments.experiment import ExperimentCheck, Tolerance
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.ids import failure_key
from gpudiag.model.results import CaseResult, Finding, Verdict
from gpudiag.oracle.judge import summarise
from gpudiag.oracle.values import number_text

_SHOWN_VALUES = 8


def compare_targets(
    check: ExperimentCheck, outputs: Mapping[str, tuple[CaseResult, Evidence]]
) -> dict[str, tuple[CaseResult, Evidence, Finding | None]]:
    """By target id, for one case. The output that most targets share is what the others are measured from."""
    if len(outputs) < 2:
        return {name: (_alone(result, evidence), evidence, None) for name, (result, evidence) in outputs.items()}
    usual = Counter(result.hash for result, _ in outputs.values()).most_common(1)[0][0]
    base = next(name for name, (result, _) in outputs.items() if result.hash == usual)
    tolerance, results = (
        check.tolerance or Tolerance(),
        (each for each in outputs[base][1].frames if each.role == "output"),
    )
    bounds = {each.tensor: tolerance.around(each.values(), each.layout) for each in results}
    compared: dict[str, tuple[CaseResult, Evidence, Finding | None]] = {}
    for name, (result, evidence) in outputs.items():
        frames = [
            replace(each, bounds=bounds[each.tensor]) if each.role == "output" else each for each in evidence.frames
        ]
        judged = summarise(result.id, frames, "author")
        others = ", ".join(each for each in outputs if each != name) if name == base else base
        # With no tolerance from the author, a difference is nobody's mistake.
        verdict: Verdict = "pass" if not judged.failures else "mismatch" if check.tolerance else "quirk"
        note = f"It has no expected values, so it was compared with {others}."
        values = sum(each.ideal.size for each in bounds.values())
        judged = structs.replace(judged, verdict=verdict, values=values, first_wrong_pass=None, note=note)
        finding = _finding(check, judged, frames, base) if judged.failures else None
        compared[name] = judged, replace(evidence, frames=tuple(frames)), finding
    return compared


def _alone(result: CaseResult, evidence: Evidence) -> CaseResult:
    frame = evidence.frames[-1]
    values = frame.values().ravel()
    shown = ", ".join(number_text(value, frame.layout) for value in values[:_SHOWN_VALUES])
    output = f"Its output is {shown}{', ...' if values.size > _SHOWN_VALUES else '.'}"
    reason = "It ran, but there are no expected values and no second target to compare with."
    return structs.replace(result, verdict="skipped", reason=reason, note=output)


def _finding(check: ExperimentCheck, result: CaseResult, frames: list[Frame], base: str) -> Finding:
    amount = "by more than the author's tolerance" if check.tolerance else "(the author set no tolerance)"
    return Finding(
        key=failure_key(result.verdict, "differs", (), check.name),
        title=f"{check.case().topic.title}: results differ from those on {base}",
        verdict=result.verdict,
        cases=(result.id,),
        workarounds=(),
        breaks=f"{result.failures:,} of {result.values:,} values differ {amount}. Either target may be the better one; "
        f'"expected" and "wrong" here go by what {base} gave.',
        example=result.example,
        patterns=tuple(each.sentence for each in find_patterns(frames)),
        advice="Send the report to whoever wrote the experiment.",
    )
