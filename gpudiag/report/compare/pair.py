"""What differs between two reports: a good machine and a bad one, or one driver and the next."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import Struct

from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.results import CaseResult, Finding, TargetReport
from gpudiag.numerics import Array
from gpudiag.oracle.values import bits_text, number_text
from gpudiag.report.render.environment import limit_facts, run_facts, target_facts
from gpudiag.session import Run
from gpudiag.wording import counted, lane_names, listed


class Difference(Struct, frozen=True):
    name: str
    first: str  # empty where a report has no such thing
    second: str


class LaneDifference(Struct, frozen=True):
    """Bit against bit where both reports keep the case's output; else the wrong values of the one that does."""

    case: str
    compared: int
    differing: int
    by_lane: tuple[int, ...]  # of those that differ
    lane_names: tuple[str, ...]
    example: str


class TargetComparison(Struct, frozen=True):
    first: str  # a target's id
    second: str
    environment: list[Difference]
    findings: list[Difference]  # told apart by key, and named by title
    verdicts: list[Difference]  # by case id, for cases that both runs reached
    profile: list[Difference]
    lanes: list[LaneDifference]
    other_bits: list[str]  # cases with the same verdict and other output bits
    shared_cases: int


class Comparison(Struct, frozen=True):
    system: list[Difference]
    targets: list[TargetComparison]
    only_first: list[str]  # targets with no counterpart
    only_second: list[str]


def compare_runs(first: Run, second: Run) -> Comparison:
    """Raises BadInput if evidence is damaged."""
    pairs = _pairs(first.report.targets, second.report.targets)
    return Comparison(
        _differences(run_facts(first.report), run_facts(second.report)),
        [_compare_targets(first, second, *pair) for pair in pairs],
        [target.id for target in first.report.targets if all(target is not a for a, _ in pairs)],
        [target.id for target in second.report.targets if all(target is not b for _, b in pairs)],
    )


def lane_text(lanes: LaneDifference) -> str:
    names = [name for name, count in zip(lanes.lane_names, lanes.by_lane, strict=True) if count]
    where = f", in {'lane' if len(names) == 1 else 'lanes'} {listed(names)}" if len(lanes.by_lane) > 1 else ""
    return f"{lanes.differing:,} of {counted(lanes.compared, 'value')}{where}; {lanes.example}"


def _pairs(firsts: list[TargetReport], seconds: list[TargetReport]) -> list[tuple[TargetReport, TargetReport]]:
    """By id, or else by API. Reports with neither in common are compared in the order of their targets."""
    pairs = []
    firsts, seconds = firsts[:], seconds[:]
    for field in ("id", "api"):
        for a in firsts[:]:
            if b := next((b for b in seconds if getattr(a.info, field) == getattr(b.info, field)), None):
                pairs.append((a, b))
                firsts.remove(a)
                seconds.remove(b)
    return pairs or list(zip(firsts, seconds, strict=False))


def _differences(first: Mapping[str, str], second: Mapping[str, str]) -> list[Difference]:
    every = (Difference(name, first.get(name, ""), second.get(name, "")) for name in {**first, **second})
    return [each for each in every if each.first != each.second]


def _compare_targets(first: Run, second: Run, a: TargetReport, b: TargetReport) -> TargetComparison:
    theirs = {case.id: case for case in b.cases if not case.unreached}
    shared = [(case, theirs[case.id]) for case in a.cases if case.id in theirs and not case.unreached]
    changed = [(x, y) for x, y in shared if x.hash and y.hash and (x.hash, x.verdict) != (y.hash, y.verdict)]
    if first.report.seed != second.report.seed:
        changed = [(x, y) for x, y in changed if x.verdict != y.verdict]
    lanes = (_lanes(x, y, first.evidence.get((a.id, x.id)), second.evidence.get((b.id, y.id))) for x, y in changed)
    # One version records limits that another does not.
    limits = [each for each in _differences(limit_facts(a), limit_facts(b)) if each.first and each.second]
    environment = _differences(target_facts(a), target_facts(b)) + limits
    if any(unreached := [sum(case.unreached for case in each.cases) for each in (a, b)]):
        environment.insert(0, Difference("Cases not reached, as the run ended early", *(f"{n:,}" for n in unreached)))
    if set(a.info.extensions) != set(b.info.extensions):
        own = (sorted(set(x.info.extensions) - set(y.info.extensions)) for x, y in ((a, b), (b, a)))
        environment.append(Difference("Extensions that the other lacks", *(listed(each, most=6) for each in own)))
    return TargetComparison(
        a.id,
        b.id,
        environment,
        _finding_differences(a, b),
        [Difference(x.id, x.verdict, y.verdict) for x, y in shared if x.verdict != y.verdict],
        [each for each in _differences(a.profile, b.profile) if each.first and each.second],
        [each for each in lanes if each and each.differing],
        [x.id for x, y in changed if x.verdict == y.verdict],
        len(shared),
    )


def _finding_differences(a: TargetReport, b: TargetReport) -> list[Difference]:
    firsts = (Difference(each.title, each.verdict, there) for each, there in _own_findings(a, b))
    return [*firsts, *(Difference(each.title, there, each.verdict) for each, there in _own_findings(b, a))]


def _own_findings(own: TargetReport, other: TargetReport) -> Iterator[tuple[Finding, str]]:
    """Those that the other lacks, which must not read as cured where none of their cases ran there."""
    keys = {each.key for each in other.findings}
    here, there = (
        {case.id: (case.verdict, case.values > 0) for case in each.cases if case.verdict != "skipped"}
        for each in (own, other)
    )
    for finding in (each for each in own.findings if each.key not in keys):
        if not (ran := [case for case in finding.cases if case in there]):
            yield finding, "not tested"
        # Another version may group the same failures in another way.
        elif any(here.get(case) != there[case] for case in ran):
            yield finding, ""


def _lanes(x: CaseResult, y: CaseResult, first: Evidence | None, second: Evidence | None) -> LaneDifference | None:
    with np.errstate(all="ignore"):
        if first and second:
            for a, b in zip(first.outputs, second.outputs, strict=False):
                if both := _bit_against_bit(first, a, second, b):
                    return both
        if x.verdict == y.verdict:
            return None
        side, evidence = ("second", second) if x.verdict == "pass" or y.verdict == "fault" else ("first", first)
        return _against_bounds(x.id, side, evidence) if evidence else None


def _bit_against_bit(first: Evidence, a: Frame, second: Evidence, b: Frame) -> LaneDifference | None:
    if a.layout != b.layout or len(first.kept_texels) != len(second.kept_texels):
        return None
    x, y = (frame.values().ravel() for frame in (a, b))
    mine = theirs = np.arange(x.size)
    if first.kept_texels:  # each report kept its own worst texels
        if x.size % len(first.kept_texels):
            return None
        _, *shared = np.intersect1d(first.kept_texels, second.kept_texels, return_indices=True)
        mine, theirs = (mine.reshape(len(first.kept_texels), -1)[rows].ravel() for rows in shared)
    differ = _bits(a)[mine] != _bits(b)[theirs]
    # Another version may give a case other inputs.
    inputs = [
        pair
        for pair in zip(first.inputs, second.inputs, strict=False)
        if pair[0].layout.shape == pair[1].layout.shape == a.layout.shape
    ]
    if not differ.any() or any((_bits(one)[mine] != _bits(other)[theirs]).any() for one, other in inputs):
        return None
    at, there = mine[differ][0], theirs[differ][0]
    example = f"{_value(a, x[at])} in the first is {_value(b, y[there])} in the second"
    return _counted_by_lane(first.case, a, mine.size, mine[differ], example)


def _bits(frame: Frame) -> Array:
    return frame.values().ravel().view(frame.layout.bits_dtype)


def _against_bounds(case: str, side: str, evidence: Evidence) -> LaneDifference | None:
    judged = (frame for frame in reversed(evidence.frames) if frame.bounds)
    wrong = max(judged, key=lambda each: each.grade, default=None)
    if not wrong or not wrong.bounds:
        return None
    places = np.flatnonzero(wrong.grades == wrong.grade)
    ideal = number_text(wrong.bounds.ideal.flat[places[0]], wrong.layout)
    example = f"the {side} has {_value(wrong, wrong.values().flat[places[0]])} where {ideal} is right"
    return _counted_by_lane(case, wrong, wrong.grades.size, places, example) if wrong.grade else None


def _value(frame: Frame, value: Array) -> str:
    return f"{number_text(float(value), frame.layout)} ({bits_text(value)})"


def _counted_by_lane(case: str, frame: Frame, compared: int, places: Array, example: str) -> LaneDifference:
    lanes = frame.layout.grid.lanes
    by_lane = np.bincount(frame.layout.positions().ravel()[places] % lanes, minlength=lanes)
    return LaneDifference(
        case, compared, len(places), tuple(map(int, by_lane)), tuple(lane_names(frame.layout)), example
    )
