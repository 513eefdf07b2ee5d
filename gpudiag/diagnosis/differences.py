"""An experiment with no expected values: targets are compared with each other, and none of them is the truth."""

from collections import Counter
from collections.abc import Mapping, Sequence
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
    open_frames = (each for each in outputs[base][1].outputs if each.tensor in check.compared)
    bounds = {
        each.tensor: (check.compared[each.tensor] or Tolerance()).around(each.values(), each.layout)
        for each in open_frames
    }
    compared: dict[str, tuple[CaseResult, Evidence, Finding | None]] = {}
    for name, (result, evidence) in outputs.items():
        frames = (
            replace(each, bounds=bounds.get(each.tensor, each.bounds)) if each.role == "output" else each
            for each in evidence.frames
        )
        bounded = replace(evidence, frames=tuple(frames))
        # With no tolerance from the author, a difference is nobody's mistake.
        tolerances = [check.compared[each.tensor] for each in bounded.outputs if each.grade]
        verdict: Verdict = "mismatch" if any(tolerances) else "quirk" if tolerances else "pass"
        others = ", ".join(each for each in outputs if each != name) if name == base else base
        judged = structs.replace(
            summarise(result.id, bounded.frames, "author"),
            verdict=verdict,
            values=sum(each.grades.size for each in bounded.outputs),
            first_wrong_pass=None,
            note=f"It has no expected values, so it was compared with {others}.",
        )
        compared[name] = judged, bounded, _finding(check, judged, bounded.frames, base) if tolerances else None
    return compared


def _alone(result: CaseResult, evidence: Evidence) -> CaseResult:
    """It is skipped as long as any output has not been judged."""
    frame = next(each for each in evidence.outputs if not each.bounds)
    values = frame.values().ravel()
    shown = ", ".join(number_text(value, frame.layout) for value in values[:_SHOWN_VALUES])
    output = f"Its {frame.title} is {shown}{', ...' if values.size > _SHOWN_VALUES else '.'}"
    reason = "It ran, but there are no expected values and no second target to compare with."
    return structs.replace(result, verdict="skipped", reason=reason, note=output)


def _finding(check: ExperimentCheck, result: CaseResult, frames: Sequence[Frame], base: str) -> Finding:
    amount = "by more than the author's tolerance" if result.verdict == "mismatch" else "(the author set no tolerance)"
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
