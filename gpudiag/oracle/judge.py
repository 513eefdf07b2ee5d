"""The one judge. Each pass is judged from the inputs that it really got, and the result also from the job's own."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from msgspec import structs

from gpudiag.layouts import AnyLayout, Dense, Element
from gpudiag.model.evidence import Frame
from gpudiag.model.job import TEXELS, Job, Outcome, Pass, Status, Texture
from gpudiag.model.results import Authority, CaseResult, Verdict
from gpudiag.oracle.oracle import Oracle
from gpudiag.oracle.values import example, worst_error

_UNFINISHED: dict[Status, Verdict] = {
    "crashed": "crash",
    "hung": "crash",
    "lost": "crash",
    "stopped": "skipped",
    "unsupported": "skipped",
    "error": "error",
}
# By grade.
VERDICTS: dict[Authority, tuple[Verdict, ...]] = {
    "specification": ("pass", "quirk", "fault"),
    "author": ("pass", "mismatch", "mismatch"),
}


def judge(job: Job, outcome: Outcome, oracle: Oracle, case: str = "") -> tuple[CaseResult, list[Frame]]:
    """The result, under the id `case`; and the frames: inputs, what each pass wrote and, last, the job's results."""
    if outcome.status != "done":
        return _unfinished(case, outcome, oracle.authority), input_frames(job, oracle)
    with np.errstate(all="ignore"):
        frames = _frames(job, outcome, oracle)
        summary = partial(summarise, case, frames, oracle.authority, oracle.texelwise)
        # Cases that share their bounds mostly give the same bits too, and a pass is then a pass again.
        key = (oracle.identity, oracle.authority, [frame.data for frame in frames])
        result = oracle.memo.recall("result", key, summary) if oracle.identity else summary()
        result = result if result.id == case or result.verdict == "pass" else summary()
        return structs.replace(result, id=case, facts=dict(oracle.facts(frames)), note=outcome.note), frames


def _unfinished(case: str, outcome: Outcome, authority: Authority) -> CaseResult:
    if outcome.status != "rejected":
        unreached = outcome.status == "stopped"
        return CaseResult(case, _UNFINISHED[outcome.status], 0, outcome.message, note=outcome.note, unreached=unreached)
    verdict: Verdict = "mismatch" if authority == "author" else "fault" if outcome.reached_driver else "error"
    return CaseResult(case, verdict, 0, outcome.message, first_wrong_pass=len(outcome.passes), note=outcome.note)


def input_frames(job: Job, oracle: Oracle) -> list[Frame]:
    inputs = ((name, resource) for name, resource in job.resources.items() if resource.is_input)
    return [Frame(name, "input", name, _layout(name, job, oracle), resource.contents()) for name, resource in inputs]


def _frames(job: Job, outcome: Outcome, oracle: Oracle) -> list[Frame]:
    inputs = input_frames(job, oracle)
    frames, is_single = list(inputs), len(job.passes) == 1
    for index, step in enumerate(job.passes):
        earlier = list(frames)
        for name in step.writes:
            # Reading back is put off for as long as the resource stays as it is.
            data = next(each.reads[name] for each in outcome.passes[index:] if name in each.reads)
            title = _titled(step.title or ("output" if is_single else f"pass {index + 1}"), name, step)
            written = Frame(name, "output" if is_single else "pass", title, _layout(name, job, oracle), data, index)
            frames.append(oracle.bound_pass(written, earlier))
    for frame in [] if is_single else [each for each in frames if each.step == len(job.passes) - 1]:
        title, sources = _titled("output", frame.tensor, job.passes[-1]), tuple(range(len(inputs)))
        frames.append(
            oracle.bound_result(replace(frame, role="output", title=title, bounds=None, sources=sources), inputs)
        )
    return frames


def _titled(title: str, name: str, step: Pass) -> str:
    return f"{title} {name}" if len(step.writes) > 1 else title


def _layout(name: str, job: Job, oracle: Oracle) -> AnyLayout:
    """With none given, a texture is its texels, and a buffer its words."""
    if name in oracle.layouts:
        return oracle.layouts[name]
    resource = job.resources[name]
    if isinstance(resource, Texture):
        lanes, channel = TEXELS[resource.format]
        shape = (resource.height * (resource.depth or 1), resource.width, lanes)
        return Dense(shape, cast(Element, f"{channel[0]}{8 * int(channel[1])}"), lanes, resource.width)
    if resource.size % 4:
        return Dense((resource.size,), "u8", 1, resource.size)
    return Dense((resource.size // 4,), "u32", 1, resource.size // 4)


def summarise(case: str, frames: Sequence[Frame], authority: Authority, texelwise: bool = False) -> CaseResult:
    verdicts = VERDICTS[authority]
    passes, outputs = ([each for each in frames if each.role == role] for role in ("pass", "output"))
    grade = max((each.grade for each in (*passes, *outputs)), default=0)
    wrong = next(each for each in (*passes, *outputs) if each.grade == grade) if grade else None
    final = verdicts[max((each.grade for each in outputs), default=0)]
    is_measured = texelwise and frames[-1].layout.element == "f32"
    max_ulp, worst_input = worst_error(frames) if is_measured else (None, "")
    digest = hashlib.sha256()
    for output in outputs:
        digest.update(np.ascontiguousarray(output.values()).data)
    judged = [each for each in passes if each.bounds] or [each for each in outputs if each.bounds]
    return CaseResult(
        case,
        verdicts[grade],
        values=sum(each.grades.size for each in judged),
        failures=int(np.count_nonzero(wrong.grades)) if wrong else 0,
        output_verdict=final if final != verdicts[grade] else None,
        first_wrong_pass=wrong.step if wrong and passes else None,
        example=example(frames, wrong) if wrong else None,
        max_ulp=max_ulp,
        worst_input=worst_input,
        failed_runs=int(grade > 0),
        hash=digest.hexdigest()[:16],
    )
