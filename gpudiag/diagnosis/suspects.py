"""Which construct best tells the cases that failed from those that passed.

Cases of a check that differ only in workload count as one *unit*, which fails if any of them does: a fault may need
rare inputs. Every check weighs the same, however many cases it has. A construct scores by how many failing checks it
covers, times the square of how reliably the checks that use it fail. A failing probe of its own adds to that.
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpudiag.model.ids import Construct
from gpudiag.model.target import TargetInfo
from gpudiag.numerics import Array
from gpudiag.running.attempt import Attempt
from gpudiag.running.programs import Program, calls, probe_name, programs

_DOUBT = 3  # imagined passing checks, so that a few failures do not convict whatever they have in common
_PAIR_PENALTY = 0.75  # some pair of calls always fits by chance
_PAIRED_CALLS = 10
_NAMEABLE_SHARE = 0.3
_RANKS = {"choice": 0, "operator": 2, "label": 3}  # any other kind has 1

_Alone = dict[tuple[str, str, frozenset[Construct]], tuple[Program, ...]]  # by check, stage and resources


@dataclass(frozen=True)
class Suspect:
    constructs: tuple[Construct, ...] = ()  # none where the evidence points at no more than a check or a family
    probe: str = ""  # a failing probe of just that construct


@dataclass(frozen=True)
class Group:
    members: Sequence[Attempt]
    suspect: Suspect = Suspect()


class ConstructTable:
    """A row for each pass of each case that ran, and a column for each construct of a failing one."""

    def __init__(self, failed: Sequence[Attempt], passed: Sequence[Attempt], info: TargetInfo) -> None:
        alone: _Alone = {}
        rows = [(each, program) for each in failed for program in each.suspect_programs]
        rows += [(each, program) for each in passed for program in _own_programs(each, info, alone)]
        self._cases = [each for each, _ in rows]
        words = [program.constructs() | each.choices | _labels(each) for each, program in rows]
        failing = set(failed)
        self._failed = np.array([each in failing for each in self._cases])
        suspects = sorted(set().union(*itertools.compress(words, self._failed)), key=_preference)
        self._columns = {word: np.array([word in row for row in words]) for word in suspects}
        self._unit = _numbered([_unit(each) for each in self._cases])
        self._check_of_unit = np.zeros(self._unit.max() + 1, int)
        self._check_of_unit[self._unit] = _numbered([each.case.check for each in self._cases])

    def likeliest(self, unexplained: Collection[Attempt], convicted: Mapping[Construct, str]) -> Group:
        """`convicted` has the id of a failing probe for each construct that has one."""
        open_rows = np.array([each in unexplained for each in self._cases])
        failures = self._units_by_check(open_rows)

        def score(words: tuple[Construct, ...]) -> tuple[float, float]:
            """And the share of the failures among the checks that use these constructs."""
            rows = np.logical_and.reduce([self._columns[word] for word in words])
            hit = self._units_by_check(rows & open_rows)
            used = self._units_by_check(rows & (open_rows | ~self._failed))
            rates = (hit / np.maximum(used, 1)).sum()
            reliability = rates / (np.count_nonzero(used) + _DOUBT)
            if len(words) > 1:
                reliability *= _PAIR_PENALTY**0.5
            elif words[0] in convicted:
                reliability = (1 + reliability) / 2
            coverage = (hit / np.maximum(failures, 1)).sum()
            return round(float(coverage * reliability**2), 9), float(rates / max(1, np.count_nonzero(used)))

        scores: dict[tuple[Construct, ...], tuple[float, float]] = {(word,): score((word,)) for word in self._columns}
        likely = sorted(calls(self._columns), key=lambda word: scores[word,], reverse=True)[:_PAIRED_CALLS]
        scores |= {pair: score(pair) for pair in itertools.combinations(sorted(likely), 2)}
        best = max(scores, key=lambda words: scores[words][0])
        rows = np.logical_and.reduce([self._columns[word] for word in best])
        members = list(dict.fromkeys(itertools.compress(self._cases, rows & open_rows)))
        if len(best) == 1 and best[0] in convicted:
            return Group(members, Suspect(best, convicted[best[0]]))
        # Naming it takes cases that passed without it, and more than one check that failed with it.
        contrast = (~rows & ~self._failed).any() and len({each.case.check for each in members}) > 1
        named = contrast and scores[best][1] >= _NAMEABLE_SHARE and best[0].kind != "label"
        return Group(members, Suspect(best if named else ()))

    def _units_by_check(self, rows: Array) -> Array:
        present = np.bincount(self._unit[rows], minlength=len(self._check_of_unit)) > 0
        return np.bincount(self._check_of_unit, present)


def convictions(failed: Sequence[Attempt]) -> dict[Construct, str]:
    """Each construct that fails in its own probe, with that probe's id; the probe of the same name counts most."""
    found: dict[Construct, str] = {}
    probes = (each for each in failed if each.family == "builtin" and each.programs and not each.trial.sharing)
    subjects = [(subject, each) for each in probes if (subject := each.programs[0].subject())]
    for subject, each in sorted(subjects, key=lambda pair: probe_name(pair[0]) != pair[1].case.check.name):
        found.setdefault(subject, each.result.id)
    return found


def _labels(each: Attempt) -> set[Construct]:
    """What is left to group by when no construct stands out."""
    labels = {"check": each.case.check.name, "family": each.family, "topic": each.case.topic.key}
    return {Construct("label", *label) for label in labels.items()}


def _preference(construct: Construct) -> tuple[int, str, str]:
    """Decides between constructs that fit equally well."""
    return _RANKS.get(construct.kind, 1), str(construct), construct.value


def _unit(each: Attempt) -> tuple[object, ...]:
    return each.case.check, *(each.case.axes[name] for name in each.case.changeable)


def _numbered(keys: Sequence[object]) -> Array:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _own_programs(each: Attempt, info: TargetInfo, alone: _Alone) -> tuple[Program, ...]:
    """A case that passed in a shared program says nothing for the other checks' constructs in it."""
    if not each.trial.sharing:
        return each.programs
    key = each.case.check.name, each.programs[0].stage, each.programs[0].resources
    if key not in alone:
        alone[key] = programs(replace(each.trial, sharing=()).prepare(info))
    return alone[key]
