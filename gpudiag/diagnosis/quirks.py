"""Quirks are grouped by their topic, except where a measurement shows that they share a cause with something else."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gpudiag.checks.check import Topic
from gpudiag.diagnosis.references import is_rare, spoils_operator
from gpudiag.diagnosis.study import BRIEF, THOROUGH, Study
from gpudiag.diagnosis.suspects import Suspect
from gpudiag.model.ids import Construct
from gpudiag.running.attempt import Attempt
from gpudiag.running.budget import Budget, Reruns, Stopped
from gpudiag.running.programs import calls, probe_name


@dataclass(frozen=True)
class _BadVariant:
    """A snippet's variant with which a probe has a quirk."""

    probe: Attempt
    axis: str
    sound: str  # a variant with which that probe passes

    @property
    def construct(self) -> Construct:
        return Construct("choice", self.axis, self.probe.case.axes[self.axis])


def claim_quirks(reruns: Reruns, faults: Sequence[Study], quirks: Sequence[Attempt]) -> list[Attempt]:
    """A fault also spoils values about which the specification promises nothing. Returns the other quirks."""
    budget, left = Budget(reruns, BRIEF.runs), []
    for each in quirks:
        if study := next((study for study in faults if _explains(budget, study, each)), None):
            study.quirks.append(each)
        else:
            left.append(each)
    return left


def _explains(budget: Budget, fault: Study, quirk: Attempt) -> bool:
    if quirk.case.topic.quiet or not fault.leader.result.values:
        return False
    same_check = [each for each in fault.members if each.case.check is quirk.case.check]
    escapes = {each.axis: each.passes[0] for each in fault.needs.conditions if each.axis in quirk.case.changeable}
    if escapes and quirk.family == fault.leader.family:
        with suppress(Stopped):
            changed = (quirk.case.changed(**{axis: value}) for axis, value in escapes.items())
            return fault.needs.met_by(quirk) and all(budget.result(case, "quirk").verdict == "pass" for case in changed)
    if quirk.result.symptom not in {each.result.symptom for each in same_check or fault.members}:
        return False
    if fault.suspect.constructs and not quirk.trial.sharing:
        # Nearly every shader has the common operators and formats, so those alone claim nothing.
        specific = same_check or quirk.case.check.kind == "kernel" or calls(fault.suspect.constructs)
        return bool(specific) and (quirk.has(fault.suspect.constructs) or _probe_calls(quirk, fault.suspect))
    return bool(same_check)


def _probe_calls(quirk: Attempt, suspect: Suspect) -> bool:
    """A probe of several passes may be judged only at its end, so a built-in known to be broken counts in any."""
    calling = (each.constructs().issuperset(suspect.constructs) for each in quirk.programs)
    return bool(suspect.probe) and quirk.case.check.kind == "probe" and any(calling)


def study_spoilers(reruns: Reruns, quirks: Sequence[Attempt]) -> tuple[dict[Topic, Study], list[Attempt]]:
    """Quirks that spoil an operator, each with the rare quirks of the probes beneath it; and the other quirks."""
    kernels: dict[Topic, list[Attempt]] = {}
    for each in quirks:
        if spoils_operator(each.case):
            kernels.setdefault(each.case.topic, []).append(each)
    studies, left = {}, [each for each in quirks if not spoils_operator(each.case)]
    for topic, members in kernels.items():
        used = {word for each in members for program in each.suspect_programs for word in program.constructs()}
        called = {probe_name(call): call for call in calls(used)}
        rare = [each for each in left if is_rare(each.case)]
        built_ins = [each for each in rare if each.case.check.name in called]
        beneath = [each for each in rare if each in built_ins or each.case.topic == topic]
        blamed = tuple(dict.fromkeys(called[each.case.check.name] for each in built_ins))
        studies[topic] = Study(members, Suspect(blamed, built_ins[0].result.id) if blamed else Suspect(), beneath)
        studies[topic].investigate(Budget(reruns, THOROUGH.runs), THOROUGH)
        left = [each for each in left if each not in beneath]
    return studies, left


def study_quirks(
    reruns: Reruns, quirks: Sequence[Attempt], passed: Sequence[Attempt], on_studied: Callable[[Study], None]
) -> dict[Topic, Study]:
    studies = _by_topic(Budget(reruns, BRIEF.runs), quirks, passed)

    def investigate(topic: Topic, slot: int) -> None:
        case = studies[topic].leader.case
        # A probe with nothing to change is as small as it gets, and has no cure to find.
        if not topic.quiet and (case.changeable or case.check.kind == "kernel"):
            studies[topic].investigate(Budget(reruns, BRIEF.runs, slot), BRIEF)
        on_studied(studies[topic])

    reruns.runner.in_slots(investigate, studies)
    for study in sorted(studies.values(), key=lambda study: not study.suspect.probe):
        if study.members:
            _adopt(study, [other for topic, other in studies.items() if not topic.quiet])
    return {topic: study for topic, study in studies.items() if study.members}


def _by_topic(budget: Budget, quirks: Sequence[Attempt], passed: Sequence[Attempt]) -> dict[Topic, Study]:
    """A kernel's quirk joins a probe's if the variant that cures the probe also changes the kernel's result."""
    bad = _bad_variants(quirks, passed)
    beneath = {each: next((variant for variant in bad if _depends_on(budget, each, variant)), None) for each in quirks}
    groups: dict[Topic, list[Attempt]] = {}
    for each, variant in beneath.items():
        groups.setdefault((variant.probe if variant else each).case.topic, []).append(each)
    studies = {topic: Study(members) for topic, members in groups.items()}
    for study in studies.values():
        if variant := beneath[study.leader]:
            study.suspect = Suspect((variant.construct,), variant.probe.result.id)
    return studies


def _bad_variants(quirks: Sequence[Attempt], passed: Sequence[Attempt]) -> list[_BadVariant]:
    passing = {each.case for each in passed if each.result.verdict == "pass"}
    found: dict[Construct, _BadVariant] = {}
    for each in sorted(quirks, key=lambda each: len(each.case.choices)):
        case = each.case
        for name in case.changeable if case.check.kind == "probe" else ():
            sound = [other for other in case.check.axes[name].values if case.changed(**{name: other}) in passing]
            if sound and case.check.axes[name].role == "snippet":
                variant = _BadVariant(each, name, sound[0])
                found.setdefault(variant.construct, variant)
    return list(found.values())


def _depends_on(budget: Budget, quirk: Attempt, variant: _BadVariant) -> bool:
    if quirk.case.check.kind == "kernel" and quirk.has((variant.construct,)):
        with suppress(Stopped):
            return budget.result(quirk.case.changed(**{variant.axis: variant.sound}), "quirk").hash != quirk.result.hash
    return False


def _replaced_calls(study: Study) -> list[Construct]:
    return [Construct("call", name) for cure in study.cures[:1] for name in cure.replaces]


def _adopt(study: Study, studies: Sequence[Study]) -> None:
    """A cure that replaces a call links a quirk to that built-in's own probe, and to quirks with a like cure."""
    replaced = _replaced_calls(study)
    subjects = {probe_name(call): call for call in replaced}
    symptoms = {each.result.symptom for each in study.members}
    for other in studies:
        if other is not study and other.members and set(replaced) & set(_replaced_calls(other)):
            study.absorb(other)
        probes = [
            each for each in other.members if each.case.check.name in subjects and each.result.symptom in symptoms
        ]
        if probes:
            constructs = (*study.suspect.constructs, subjects[probes[0].case.check.name])
            study.suspect = Suspect(constructs, study.suspect.probe or probes[0].result.id)
        if other is not study:
            study.members += probes
            other.members = [each for each in other.members if each not in probes]
