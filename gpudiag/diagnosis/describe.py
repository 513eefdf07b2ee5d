"""From a study's measurements to a finding's words."""

from collections import Counter

from gpudiag.checks.catalog import is_listed
from gpudiag.checks.check import Topic
from gpudiag.diagnosis.references import spoils_operator
from gpudiag.diagnosis.resemblance import resemblances
from gpudiag.diagnosis.study import Study
from gpudiag.model.ids import Change, Construct, Manner, failure_key, quirk_key
from gpudiag.model.job import Status
from gpudiag.model.results import Finding, Minimal, Resemblance, Workaround
from gpudiag.running.attempt import Attempt
from gpudiag.wording import counted, listed, spoiling_title

_MOST_LOG_CHARACTERS = 600
_MOST_CHECKS_FOR_A_MATCH = 6
_MOST_CALLS_BLAMED = 2
_DAMAGE = {
    "unwritten": "values that are never written",
    "NaN": "NaN in place of numbers",
    "half precision": "only half precision",
    "inaccurate": "inaccurate values",
}
_MANNERS: dict[Status | None, Manner] = {"crashed": "died", "hung": "hung", "lost": "reset"}
_UPDATE = "Update your graphics driver, and check again."
_OWN_DOING = "An endless loop, an access out of bounds or invalid SPIR-V can do this on a sound driver too."
_SEND = "send the report to the maintainers of the program that goes wrong"


def describe(study: Study, topic: Topic | None = None, minimal: Minimal | None = None) -> Finding:
    """A quirk keeps its topic's words, which say what ML code relies on."""
    leader = study.leader
    title, breaks = (topic.title, topic.breaks) if topic else _headline(study)
    spoils = tuple(_check_names(study)) if topic and spoils_operator(leader.case) else ()
    if spoils:
        blamed = listed(list(map(str, study.suspect.constructs)))
        title = spoiling_title(f"{blamed} gives {_damage(study)}" if blamed else title, spoils)
    return Finding(
        key=quirk_key(topic.key, bool(spoils)) if topic else _failure_key(study),
        title=title,
        verdict=study.verdict,
        cases=tuple(each.result.id for each in (*study.members, *study.quirks)),
        workarounds=tuple(study.workarounds),
        breaks=breaks,
        clause=_clause(study),
        example=leader.result.example,
        quiet=bool(topic and topic.quiet),
        spoils=spoils,
        conditions=study.needs.conditions,
        irrelevant=study.needs.irrelevant,
        patterns=tuple(_pattern_sentences(study, topic)),
        first_wrong_pass=study.first_wrong_pass,
        probe=study.suspect.probe if any(each.case.check.kind == "kernel" for each in study.members) else "",
        minimal=minimal,
        resembles=_resemblances(study),
        advice=_advice(study, topic, bool(spoils)),
        note="\n".join(filter(None, (leader.result.reason[:_MOST_LOG_CHARACTERS], study.note))),
        location=leader.result.location,
    )


def _failure_key(study: Study) -> str:
    leader = study.leader
    manner = _MANNERS.get(leader.status) or ("values" if leader.result.values else "refused")
    return failure_key(study.verdict, manner, _blamed(study), leader.case.check.name)


def _clause(study: Study) -> str:
    """A check's clause is about its values, so it says nothing of a shader that never ran."""
    source = next((each for each in study.members if each.result.id == study.suspect.probe), study.leader)
    return source.case.check.clause if source.result.values else ""


def _check_names(study: Study) -> list[str]:
    return list(dict.fromkeys(each.case.check.name for each in study.members))


def _blamed(study: Study) -> tuple[Construct, ...]:
    """A probe's word counts most, then a snippet whose change cures it, then what the failing cases have in common."""
    causes = tuple(Construct("choice", each.axis, each.fails[0]) for each in study.needs.conditions if each.cause)
    shared = tuple(
        cause for cause in causes if 2 * sum(each.has((cause,)) for each in study.members) > len(study.members)
    )
    if study.suspect.probe or not shared:
        few_calls = study.needs.calls if len(study.needs.calls) <= _MOST_CALLS_BLAMED else ()
        return study.suspect.constructs or few_calls
    return shared


def _construct_name(construct: Construct, leader: Attempt) -> str:
    kind, axis, value = construct
    if kind == "choice" and axis in leader.case.check.axes and leader.case.check.axes[axis].role == "snippet":
        return f'the "{value}" {axis.replace("_", " ").replace("nan", "NaN")}'
    return str(construct)


def _headline(study: Study) -> tuple[str, str]:
    """A title, and one sentence."""
    leader, checks = study.leader, _check_names(study)
    names = listed([_construct_name(each, leader) for each in _blamed(study)])
    few, where = listed(checks, most=2), listed(checks, most=4)
    subject = f"Shaders with {names}" if names else f"Shaders of {few}"
    if study.verdict == "error":
        return f"gpudiag failed on {few}", "This is a bug in gpudiag, and says nothing about the GPU."
    if study.verdict == "mismatch":
        return _mismatch_headline(leader, f"The edited {few}" if is_listed(leader.case.check) else "", names)
    if study.verdict == "crash":
        harm = {"hung": "hang the driver", "lost": "reset the GPU"}.get(leader.status or "", "crash the driver")
        return f"{subject} {harm}", f"A program that runs such a shader freezes or dies. It was seen in {where}."
    if not leader.result.values:
        return (
            f"{subject} {'sometimes ' * bool(study.rate)}do not compile",
            f"The driver refuses valid GLSL, so these cannot run: {where}.",
        )
    if study.suspect.probe:
        title = f"{names.replace('the ', 'The ', 1)} gives {_damage(study)}"
        return title, f"This driver gets {names} wrong, in a way that the specification forbids. It breaks {where}."
    opening = f"Where a shader has {names}, this" if names else "This"
    sentence = f"{opening} driver gives results that the specification forbids. It breaks {where}."
    return f"{subject} give {_damage(study)}", sentence


def _mismatch_headline(leader: Attempt, edited: str, names: str) -> tuple[str, str]:
    own = edited or leader.case.topic.title
    if not leader.result.values:
        return f"{own}: a shader cannot be run", "The compiler or gpudiag refused it, so nothing was computed."
    cause = f" with {names}" if names else ""
    return f"{own}: expected values missed{cause}", "This shows no fault by itself: the shader may be what is wrong."


def _damage(study: Study) -> str:
    kind = next((_DAMAGE[each.tag] for each in study.patterns if each.tag in _DAMAGE), "wrong values")
    place = "on some runs" if study.rate else next(filter(None, (each.short for each in study.patterns)), "")
    context = (
        f"{'in' if each.kind == 'stage' else 'with'} {each}"
        for each in study.needs.context
        if each not in _blamed(study)
    )
    return " ".join(filter(None, (kind, place, *context)))


def _pattern_sentences(study: Study, topic: Topic | None) -> list[str]:
    leader, sentences = study.leader.result, [each.sentence for each in study.patterns]
    if study.rate:
        rate = f"{study.rate.failed} of {study.rate.runs} reruns with the same inputs went wrong"
        sentences.insert(0, f"It strikes on some runs only: {rate}.")
    elif 0 < leader.failed_runs < leader.runs:
        sentences.insert(0, f"It strikes on some runs only: {leader.failed_runs} of {leader.runs} went wrong.")
    elif study.leader.only_together:
        sentences.append(leader.note)
    if leader.output_verdict == "pass":
        sentences.append("In this case the error cancels out, so that the final output is right.")
    if topic and len(checks := _check_names(study)) > 1:
        sentences.append(f"It was seen in {listed(checks, most=12)}.")
    return sentences


def _resemblances(study: Study) -> tuple[Resemblance, ...]:
    if (
        not is_listed(study.leader.case.check)
        or study.verdict not in ("fault", "quirk")
        or not study.leader.result.values
    ):
        return ()
    usual = Counter(each.result.symptom or "" for each in study.members).most_common(1)[0][0]
    measured = {
        *map(str, (*study.suspect.constructs, *study.needs.calls)),
        *(each.tag for each in study.patterns),
        usual,
    }
    measured |= {f"{each.axis}={value}" for each in study.needs.conditions for value in each.fails}
    names = _check_names(study)
    if study.verdict == "quirk":
        measured |= {f"{name.removeprefix('builtin.')}()" for name in names}
        measured.add(f"region={study.leader.case.axes.get('region')}")
    # A fault that breaks everything fails the check of every report.
    narrow = len(names) <= _MOST_CHECKS_FOR_A_MATCH and not (study.verdict == "fault" and study.suspect.probe)
    return resemblances(measured, {key for each in study.members for key in each.case.check.reports if narrow})


def _advice(study: Study, topic: Topic | None, spoils: bool) -> str:
    if topic and topic.quiet:
        return "Nothing: every GPU has such differences."
    if study.verdict == "error":
        return "Send the report to gpudiag's maintainers."
    if study.cures:
        cure = study.cures[0]
        switch = next((each for each in study.cures if each.switches), None)
        remedy = f"On this GPU, the change {cure.change} cures it{_scope(study, cure)}."
        remedy += f" Without editing a shader, try: {', and '.join(switch.switches)}." if switch else ""
    elif tried := len(study.workarounds) + study.pairs_tried:
        remedy = f"Nothing helped: no cure is among the {counted(tried, 'change')} that gpudiag tried."
    else:
        remedy = "" if study.note else "gpudiag knows no workaround."
    if study.verdict == "quirk" and not spoils:
        return f"Nothing, unless a model gives wrong results here; if so, {_SEND}. {remedy}".strip()
    if study.verdict == "mismatch" and study.leader.result.location:
        return "Mend the shader, or give the macros and include folders that its own build gives it."
    if study.verdict == "mismatch":
        return f"Send the report to whoever wrote the shader. {remedy if study.workarounds else ''}".strip()
    if study.verdict == "crash" and study.leader.case.check.authority == "author":
        return f"{_OWN_DOING} If the shader is sound, update your graphics driver. {remedy}".strip()
    fallback = "" if study.cures else " Until then, run the model on the CPU or through another API."
    return f"{_UPDATE} If it stays, {_SEND}. {remedy}".strip() + fallback


def _scope(study: Study, cure: Workaround) -> str:
    """The checks that have the axis, if a failing kernel lacks it."""
    axes = Change.parse(cure.change).keys()
    checks = dict.fromkeys(each.case.check for each in study.members)
    reached = [check for check in checks if axes & check.axes.keys()]
    everywhere = all(check in reached for check in checks if check.kind == "kernel")
    return "" if everywhere else f" in {listed([check.name for check in reached], most=3)} only"
