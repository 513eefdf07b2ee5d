"""Results measured on known drivers. What they all get right and this one does not is the first suspect."""

from functools import cache

import msgspec
from msgspec import Struct

from gpudiag.checks.catalog import default_suite
from gpudiag.checks.check import Case
from gpudiag.model.ids import CaseId
from gpudiag.model.results import TargetReport, Verdict
from gpudiag.paths import RESOURCES

REFERENCES = RESOURCES / "references"


class Reference(Struct, frozen=True):
    name: str
    version: str  # of gpudiag
    api: str
    renderer: str
    driver: str
    profile: dict[str, str]
    findings: list[str]  # their keys
    wrong: dict[str, Verdict]  # by case id
    checks: list[str]  # those that ran


def reference_of(target: TargetReport, name: str, version: str) -> Reference:
    findings = sorted({finding.key for finding in target.findings})
    checks = sorted({CaseId.parse(case.id).check for case in target.cases if case.values or case.verdict == "crash"})
    info = target.info
    wrong: dict[str, Verdict] = {
        case.id: case.verdict for case in target.cases if case.verdict not in ("pass", "skipped")
    }
    return Reference(name, version, info.api, info.renderer, info.driver, target.profile, findings, wrong, checks)


@cache
def shipped_references() -> tuple[Reference, ...]:
    return tuple(msgspec.json.decode(path.read_bytes(), type=Reference) for path in sorted(REFERENCES.glob("*.json")))


@cache
def _right_on_sound_references() -> dict[object, bool]:
    """By case, and by what cases that differ only in their shape have in common."""
    sound = [each for each in shipped_references() if set(each.wrong.values()) <= {"quirk"}]
    ran = {name for each in sound for name in each.checks}
    wrong = {case for each in sound for case in each.wrong}
    right: dict[object, bool] = {}
    for case in (each for each in default_suite() if each.check.name in ran):
        right[case] = case.id not in wrong
        right[_in_any_shape(case)] = right.get(_in_any_shape(case), True) and right[case]
    return right


def _in_any_shape(case: Case) -> object:
    return case.check, *(value for axis, value in case.choices if not case.check.axes[axis].pattern)


def is_rare(case: Case) -> bool:
    """Whether every reference that has no fault passes it, so that a quirk here is this driver's own."""
    right = _right_on_sound_references()
    return right.get(case, right.get(_in_any_shape(case), False)) and not case.topic.quiet


def spoils_operator(case: Case) -> bool:
    return case.check.kind == "kernel" and is_rare(case)
