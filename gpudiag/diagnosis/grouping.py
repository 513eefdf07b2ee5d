"""One study for each cause. The run's own results suggest a group, and a few more runs correct it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gpudiag.checks.catalog import all_checks
from gpudiag.diagnosis.conditions import comes_and_goes, failure_rate, find_needs
from gpudiag.diagnosis.study import THOROUGH, Study
from gpudiag.diagnosis.suspects import ConstructTable, Suspect, convictions
from gpudiag.running.attempt import Attempt
from gpudiag.running.budget import Budget, Reruns, Stopped
from gpudiag.running.programs import calls, probe_name

_MOST_CORRECTED = 12
_MOST_PROBES_BENEATH = 40


def by_cause(reruns: Reruns, failed: Sequence[Attempt], passed: Sequence[Attempt]) -> list[Study]:
    """For cases that all failed in one way: a crash, a refusal to compile, or wrong values."""
    table = ConstructTable(failed, passed, reruns.runner.target.info)
    has_values = bool(failed[0].result.values)
    convicted = convictions([*failed, *(_probes_beneath(reruns, failed) if has_values else ())])
    studies: list[Study] = []
    unexplained = dict.fromkeys(failed)
    while unexplained:
        group = table.likeliest(unexplained, convicted)
        study = Study(list(group.members), group.suspect)
        others = [each for each in unexplained if each not in study.members]
        if study.verdict != "crash" and len(studies) < _MOST_CORRECTED:
            with suppress(Stopped):
                study = _corrected(Budget(reruns, THOROUGH.runs), study, others)
        for member in study.members:
            del unexplained[member]
        if unsteady := study.rate and next((each for each in studies if each.rate), None):
            unsteady.members += study.members
        else:
            studies.append(study)
    return studies


def _probes_beneath(reruns: Reruns, failed: Sequence[Attempt]) -> Iterator[Attempt]:
    """The failing ones among the probes that the run left out, of the built-ins that its failing kernels call."""
    ran, budget = {case.check for case in reruns.known}, Budget(reruns, _MOST_PROBES_BENEATH)
    kernels = [program for each in failed if each.case.check.kind == "kernel" for program in each.suspect_programs]
    stages = {call: each.stage for each in kernels for call in calls(each.constructs())}
    with suppress(Stopped):
        for call, stage in stages.items():
            check = all_checks().get(probe_name(call))
            if check and check not in ran:
                attempt = budget.attempt(budget.trial(check.case(stage=stage)))
                if attempt.result.verdict == "fault":
                    yield attempt.without_data()


def _corrected(budget: Budget, study: Study, others: Sequence[Attempt]) -> Study:
    leader, suspect = study.leader, study.suspect
    if comes_and_goes(budget, leader):
        return _unsteady(budget, study, others)
    if leader.only_together or suspect.probe:
        return study
    needs = find_needs(budget, leader, THOROUGH.values)
    if any(each.kind == "choice" and each.name in needs.irrelevant for each in suspect.constructs):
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
        and each.result.symptom == leader.result.symptom
    ]
    # With no suspect to hold them together, cases that lack the cause have one of their own.
    kept = [each for each in study.members if suspect.constructs or needs.causes_met_by(each)]
    return Study([*kept, *alike], suspect)


def _unsteady(budget: Budget, study: Study, others: Sequence[Attempt]) -> Study:
    """A failure that comes and goes strikes cases at random, so that what they share may be chance."""
    rate = failure_rate(budget, study.leader)
    samples = {each.case.check: each for each in others}
    unsteady = set()
    with suppress(Stopped):
        for check, each in samples.items():
            if comes_and_goes(budget, each):
                unsteady.add(check)
    joined = [each for each in others if each.case.check in unsteady]
    return Study([*study.members, *joined], Suspect() if joined else study.suspect, rate=rate)


def merged_by_context(studies: Sequence[Study]) -> list[Study]:
    """Faults with no snippet to blame that need the same qualifier in the same stage are taken for one."""
    merged: dict[object, Study] = {}
    for study in studies:
        needs = study.needs
        is_narrow = len(needs.context) > 1 and not any(each.cause for each in needs.conditions)
        first = merged.setdefault((study.verdict, needs.context) if is_narrow else id(study), study)
        if first is not study:
            first.absorb(study)
            first.suspect = Suspect(needs.context)
    return list(merged.values())
