"""One study for each cause. The run's own results suggest a group, and a few more runs correct it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from gpudiag.checks.catalog import all_checks
from gpudiag.checks.check import Topic
from gpudiag.diagnosis.conditions import comes_and_goes, failure_rate, find_needs
from gpudiag.diagnosis.constructs import calls, constructs_in
from gpudiag.diagnosis.lab import Bench, Lab, Stopped
from gpudiag.diagnosis.observed import Observed, symptom
from gpudiag.diagnosis.study import THOROUGH, Study
from gpudiag.diagnosis.suspects import Lineup, Suspect, convictions

_MOST_CORRECTED = 12
_MOST_PROBES_BENEATH = 40


def by_cause(bench: Bench, failed: Sequence[Observed], passed: Sequence[Observed]) -> list[Study]:
    """For cases that all failed in one way: a crash, a refusal to compile, or wrong values."""
    lineup = Lineup(failed, passed, bench.target.info)
    has_values = bool(failed[0].result.values)
    convicted = convictions([*failed, *(_probes_beneath(bench, failed) if has_values else ())])
    studies: list[Study] = []
    unexplained = dict.fromkeys(failed)
    while unexplained:
        group = lineup.likeliest(unexplained, convicted)
        study = Study(list(group.members), group.suspect)
        others = [each for each in unexplained if each not in study.members]
        if has_values and len(studies) < _MOST_CORRECTED:
            with suppress(Stopped):
                study = _corrected(Lab(bench, THOROUGH.runs), study, others)
        for member in study.members:
            del unexplained[member]
        if unsteady := study.rate and next((each for each in studies if each.rate), None):
            unsteady.members += study.members
        else:
            studies.append(study)
    return studies


def _probes_beneath(bench: Bench, failed: Sequence[Observed]) -> Iterator[Observed]:
    """The failing ones among the probes that the run left out, of the built-ins that its failing kernels call."""
    ran, lab = {case.check for case in bench.known}, Lab(bench, _MOST_PROBES_BENEATH)
    kernels = [program for each in failed if each.case.check.kind == "kernel" for program in each.suspect_programs]
    stages = {
        call: "compute" if "the compute stage" in each.resources else "fragment"
        for each in kernels
        for call in calls(each.constructs())
    }
    with suppress(Stopped):
        for call, stage in stages.items():
            check = all_checks().get(f"builtin.{call.removesuffix('()')}")
            if check and check not in ran:
                attempt = lab.attempt(lab.trial(check.case(stage=stage)))
                if attempt.result.verdict == "fault":
                    yield Observed.of(attempt)


def _corrected(lab: Lab, study: Study, others: Sequence[Observed]) -> Study:
    leader, suspect = study.leader, study.suspect
    if comes_and_goes(lab, leader):
        return _unsteady(lab, study, others)
    if leader.only_together or suspect.probe:
        return study
    needs = find_needs(lab, leader, THOROUGH.values)
    if any(each.partition("=")[0] in needs.irrelevant for each in suspect.constructs):
        suspect = Suspect()
    # Failures that happened to lack the suspect, but that meet every condition and look the same.
    alike = [
        each
        for each in others
        if each.family == leader.family
        and (needs.conditions or not suspect.constructs)
        and (leader.case.check.kind == "kernel" or each.case.check is leader.case.check)
        and needs.met_by(each)
        and each.result.first_wrong_pass == leader.result.first_wrong_pass
        and symptom(each.result) == symptom(leader.result)
    ]
    # With no suspect to hold them together, cases that lack the cause have one of their own.
    kept = [each for each in study.members if suspect.constructs or needs.causes_met_by(each)]
    return Study([*kept, *alike], suspect)


def _unsteady(lab: Lab, study: Study, others: Sequence[Observed]) -> Study:
    """A failure that comes and goes strikes cases at random, so that what they share may be chance."""
    rate = failure_rate(lab, study.leader)
    samples = {each.case.check: each for each in others}
    unsteady = set()
    with suppress(Stopped):
        for check, each in samples.items():
            if comes_and_goes(lab, each):
                unsteady.add(check)
    joined = [each for each in others if each.case.check in unsteady]
    return Study([*study.members, *joined], Suspect() if joined else study.suspect, rate=rate)


def claim_quirks(studies: Sequence[Study], quirks: Sequence[Observed]) -> list[Observed]:
    """A fault also spoils values about which the specification promises nothing. Returns the other quirks."""
    left = []
    for each in quirks:
        if study := next((study for study in studies if _explains(study, each)), None):
            study.quirks.append(each)
        else:
            left.append(each)
    return left


def _explains(study: Study, quirk: Observed) -> bool:
    if quirk.case.topic.quiet or not study.leader.result.values:
        return False
    same_check = [each for each in study.members if each.case.check is quirk.case.check]
    looks_alike = symptom(quirk.result) in {symptom(each.result) for each in same_check or study.members}
    if study.suspect.constructs and not quirk.trial.company:
        return (
            quirk.has(study.suspect.constructs)
            and looks_alike
            and bool(same_check or quirk.case.check.kind == "kernel")
        )
    return bool(same_check) and looks_alike and study.needs.met_by(quirk)


def by_topic(quirks: Sequence[Observed], passed: Sequence[Observed]) -> dict[Topic, Study]:
    """A kernel's quirk joins that of a probe which fails with the same snippet variant, and passes with another."""
    beneath = _variants_at_fault(quirks, passed)
    groups: dict[Topic, list[Observed]] = {}
    for each in quirks:
        used = (word for program in each.suspect_programs for word in program.constructs() if word in beneath)
        variant = min(used, default="") if each.case.check.kind == "kernel" else ""
        topic = (beneath[variant] if variant else each).case.topic
        groups.setdefault(topic, []).append(each)
    studies = {topic: Study(members) for topic, members in groups.items()}
    for study in studies.values():
        variants = [word for word in beneath if study.leader.case.check.kind == "kernel" and study.leader.has((word,))]
        if variants:
            study.suspect = Suspect((variants[0],), beneath[variants[0]].result.id)
    return studies


def _variants_at_fault(quirks: Sequence[Observed], passed: Sequence[Observed]) -> dict[str, Observed]:
    passing = {each.case for each in passed if each.result.verdict == "pass"}
    found: dict[str, Observed] = {}
    for each in sorted(quirks, key=lambda each: len(each.case.choices)):
        case = each.case
        for name, value in case.choices if case.check.kind == "probe" else ():
            axis = case.check.axes[name]
            if axis.role == "snippet" and any(case.changed(**{name: other}) in passing for other in axis.values):
                found.setdefault(f"{name}={value}", each)
    return found


def adopt_probes(study: Study, studies: Mapping[Topic, Study]) -> None:
    """Where a quirk's cure changes a call of a built-in whose own probe has a like quirk, the two are one finding."""
    if not study.cures:
        return
    removed = "\n".join(line[1:] for line in study.cures[0].diff.splitlines() if line.startswith("-"))
    subjects = {f"builtin.{call.removesuffix('()')}": call for call in calls(constructs_in(removed))}
    for topic, other in studies.items():
        probes = [
            each
            for each in other.members
            if each.case.check.name in subjects and (other is study or (not topic.quiet and _like(each, study)))
        ]
        if not probes:
            continue
        constructs = (*study.suspect.constructs, subjects[probes[0].case.check.name])
        study.suspect = replace(study.suspect, constructs=constructs, probe=study.suspect.probe or probes[0].result.id)
        if other is not study:
            study.members += probes
            other.members = [each for each in other.members if each not in probes]


def _like(probe: Observed, study: Study) -> bool:
    return any(symptom(probe.result) == symptom(each.result) for each in study.members)
