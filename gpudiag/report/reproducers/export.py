"""Reproducers for a vendor's bug tracker: one file that checks itself and needs no gpudiag."""

from difflib import get_close_matches
from typing import Literal

from msgspec.structs import replace

from gpudiag import wording
from gpudiag.errors import BadInput, Unsupported
from gpudiag.model.ids import CaseId
from gpudiag.model.results import WORST_FIRST, CaseResult, Finding, TargetReport
from gpudiag.model.target import Api, TargetInfo
from gpudiag.report.archive.privacy import scrub
from gpudiag.report.reproducers.failure import portable, reproduction
from gpudiag.report.reproducers.piglit import piglit_test
from gpudiag.report.reproducers.webpage import webgl_page
from gpudiag.session import Run
from gpudiag.shader.dialects import gl_dialect

Kind = Literal["html", "piglit"]

_NAMES: dict[Kind, str] = {"html": "an HTML reproducer", "piglit": "a piglit reproducer"}
_OWN_APIS: dict[Kind, tuple[Api, ...]] = {"html": ("webgl", "gles"), "piglit": ("gl", "window")}


def reproducer(run: Run, case_id: str, kind: Kind, target_id: str | None = None) -> str:
    """`case_id` may also be a finding's `minimal.evidence`. Raises BadInput, which says why there can be none."""
    target, name = _choose(run, _in_order(case_id), kind, target_id)
    stored = run.evidence[target.id, name]
    finding = next((each for each in target.findings if name in _names(each)), None)
    try:
        evidence = portable(stored, run.report, target.info, _destination(kind, target.info))
        wanted = reproduction(evidence, one_pass=kind == "piglit")
        title = finding.title if finding else stored.case
        facts = {
            "Case": evidence.case,
            "Seen on": scrub(f"{target.renderer}, {target.info.driver} ({target.id})"),
            "Verdict there": _verdict_text(target, stored.case, finding),
            "The rule": finding.clause if finding else "",
            "Note": "" if evidence is stored else f"Rebuilt from the stored inputs of {stored.case} on {target.id}.",
            "Made by": f"gpudiag {run.report.version}",
        }
        facts = {label: text for label, text in facts.items() if text}
        if kind == "html":
            return webgl_page(wanted, title, facts)
        return piglit_test(wanted, [title, "", *(f"{label}: {text}" for label, text in facts.items())])
    except Unsupported as reason:
        other = "piglit" if kind == "html" else "html"
        raise BadInput(f"{name} cannot become {_NAMES[kind]}. {reason} The other kind, {other}, may do.") from None


def _in_order(case_id: str) -> str:
    """Axes may be typed in any order, as for `check --only`."""
    case, space, role = case_id.strip().partition(" (")
    return f"{CaseId.parse(case)}{space}{role}"


def _names(finding: Finding) -> tuple[str, ...]:
    return (*finding.cases, finding.minimal.evidence) if finding.minimal else finding.cases


def _result(target: TargetReport, case_id: str) -> CaseResult | None:
    return next((case for case in target.cases if case.id == case_id), None)


def _verdict_text(target: TargetReport, case_id: str, finding: Finding | None) -> str:
    told = finding or _result(target, case_id)
    return f"{told.verdict}: {wording.MEANINGS[told.verdict]}" if told else ""


def _choose(run: Run, case_id: str, kind: Kind, target_id: str | None) -> tuple[TargetReport, str]:
    """The target where the case went worst, and among those one whose shaders need no rebuilding."""
    targets = [target for target in run.report.targets if target_id is None or target.id == target_id.lower()]
    if not targets:
        known = wording.listed([target.id for target in run.report.targets]) or "none"
        raise BadInput(f"The report has no target {target_id!r}. It has: {known}.")

    def rank(pair: tuple[TargetReport, str]) -> tuple[int, bool]:
        result = _result(*pair)
        return WORST_FIRST.index(result.verdict) if result else 0, pair[0].info.api not in _OWN_APIS[kind]

    stored = [(target, case_id) for target in targets if (target.id, case_id) in run.evidence] or [
        (target, finding.minimal.evidence)
        for target in targets
        for finding in target.findings
        if finding.minimal and finding.minimal.case == case_id and (target.id, finding.minimal.evidence) in run.evidence
    ]
    if stored:
        return min(stored, key=rank)
    if verdicts := sorted({result.verdict for target in targets if (result := _result(target, case_id))}):
        raise BadInput(
            f"The report holds no job for {case_id}, whose verdict is {wording.listed(verdicts)}. "
            "Jobs are kept in the .zip that --report writes, for the cases that went wrong."
        )
    near = get_close_matches(case_id, {name for _, name in run.evidence}, 1)
    hint = f"The nearest with a job is {near[0]}" if near else "'gpudiag show' names the first case of each finding."
    raise BadInput(f"The report has no case {case_id!r}. {hint}")


def _destination(kind: Kind, source: TargetInfo) -> TargetInfo:
    if kind == "html":
        dialect = gl_dialect(True, 300, ("EXT_color_buffer_float",))
        return replace(
            source, id="WebGL 2", api="webgl", dialect=dialect, limits={"texture_size": 4096, **source.limits}
        )
    if source.dialect.language != "vulkan":
        return source
    limits = {"texture_size": 16384, "workgroup_size": 1024, "shared_bytes": 32768, "storage_bytes": 2**24}
    return replace(source, id="OpenGL", api="gl", dialect=gl_dialect(False, 450, ()), limits=limits)
