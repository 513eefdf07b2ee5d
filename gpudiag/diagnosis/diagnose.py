"""The diagnosis of one target's run: group the failures by cause, study each group, and put it into words."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from gpudiag.checks.check import Topic
from gpudiag.diagnosis.describe import describe
from gpudiag.diagnosis.findings import Subject, findings
from gpudiag.diagnosis.grouping import by_cause, merged_by_context
from gpudiag.diagnosis.quirks import claim_quirks, study_quirks, study_spoilers
from gpudiag.diagnosis.study import THOROUGH, Study
from gpudiag.model.evidence import Evidence
from gpudiag.model.results import Finding, Minimal
from gpudiag.running.attempt import Attempt
from gpudiag.running.budget import Budget, Reruns
from gpudiag.running.runner import Runner
from gpudiag.wording import worst_first

Progress = Callable[[int, int], None]  # how many of the cases that went wrong are explained, of all

_MOST_STUDIED = 12
_AFTER_A_RESET = "The GPU was reset during this run, so nothing was run again."
_TOO_MANY = "There are too many findings to study each one. Check this one alone, with --only."

log = logging.getLogger(__name__)


@dataclass
class Diagnosis:
    findings: list[Finding] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict)  # of minimal cases and their neighbours

    def add(self, study: Study, topic: Topic | None = None) -> None:
        self.findings.append(describe(study, topic, self._minimal(study)))

    def _minimal(self, study: Study) -> Minimal | None:
        if not (shrunk := study.shrunk):
            return None
        keys = []
        for attempt, role in ((shrunk.failing, "minimal"), (shrunk.neighbour, "neighbour")):
            evidence = attempt and attempt.evidence()
            keys.append(f"{evidence.case} ({role} {len(self.findings) + 1})" if evidence else "")
            if evidence:
                self.evidence[keys[-1]] = evidence
        result, neighbour = shrunk.failing.result, shrunk.neighbour.result.id if shrunk.neighbour else ""
        return Minimal(result.id, shrunk.texels, keys[0], result.example, neighbour, shrunk.change, keys[1])


def diagnose(runner: Runner, attempts: Sequence[Attempt], seed: int, progress: Progress) -> Diagnosis:
    """Never raises: a bug here must not cost the user the verdicts."""
    wrong = [each for each in attempts if each.result.verdict not in ("pass", "skipped")]
    if not wrong:
        return Diagnosis()
    # A case that fails only in a shared program has no known result on its own.
    known = {each.case: each.result for each in attempts if not each.only_together}
    reruns = Reruns(runner, replace(wrong[0].trial, seed=seed, sharing=()), known)
    reruns.halted = _AFTER_A_RESET if any(each.status == "lost" for each in wrong) else ""
    try:
        return _diagnose(reruns, attempts, wrong, progress)
    except Exception:
        log.exception("The diagnosis failed")
        return Diagnosis(
            findings([each.result for each in wrong], {each.result.id: Subject.of(each.case) for each in wrong})
        )
    finally:
        progress(len(wrong), len(wrong))


def _diagnose(reruns: Reruns, attempts: Sequence[Attempt], wrong: Sequence[Attempt], progress: Progress) -> Diagnosis:
    done = 0

    def advance(study: Study) -> None:
        nonlocal done
        done += len(study.members)
        progress(min(done, len(wrong)), len(wrong))

    progress(0, len(wrong))
    passed = [each for each in attempts if each.result.verdict in ("pass", "quirk")]
    studies = _failures(reruns, [each for each in wrong if each.result.verdict != "quirk"], passed)
    for index, study in enumerate(studies):
        if index >= _MOST_STUDIED:
            study.note = _TOO_MANY
        elif study.verdict != "error" and study.leader.programs:
            _investigate(reruns, study, studies)
        advance(study)
    quirks = claim_quirks(reruns, studies, [each for each in wrong if each.result.verdict == "quirk"])
    spoilers, quirks = study_spoilers(reruns, quirks)
    for study in spoilers.values():
        advance(study)
    topics = study_quirks(reruns, quirks, passed, advance)
    diagnosis = Diagnosis()
    for study in merged_by_context(studies):
        diagnosis.add(study)
    for topic, study in (*spoilers.items(), *topics.items()):
        diagnosis.add(study, topic)
    diagnosis.findings.sort(key=worst_first)
    return diagnosis


def _failures(reruns: Reruns, failed: Sequence[Attempt], passed: Sequence[Attempt]) -> list[Study]:
    """Crashes come first, so that no later run repeats one."""
    kinds: dict[tuple[str, str], list[Attempt]] = {}
    for each in sorted(failed, key=lambda each: each.result.verdict != "crash"):
        is_ours = each.result.verdict == "error" or not each.programs
        kinds.setdefault((each.result.verdict, each.result.reason if is_ours else str(each.status)), []).append(each)
    studies = []
    for (verdict, _), members in kinds.items():
        groups = by_cause(reruns, members, passed) if members[0].programs and verdict != "error" else [Study(members)]
        if verdict == "crash":
            reruns.harmful += [study.suspect.constructs for study in groups if study.suspect.constructs]
        studies += groups
    return studies


def _investigate(reruns: Reruns, study: Study, studies: Sequence[Study]) -> None:
    # Only with a suspect to avoid can a cure for a crash be tried without crashing again.
    if study.verdict == "crash" and not study.suspect.constructs and not reruns.halted:
        return
    others = [each.suspect.constructs for each in studies if each is not study and each.suspect.constructs]
    study.investigate(Budget(reruns, THOROUGH.runs), THOROUGH, lambda member: any(map(member.has, others)))
