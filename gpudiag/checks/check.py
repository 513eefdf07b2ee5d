"""Checks, their axes, and cases."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from gpudiag.checks.plan import Plan, Setup
from gpudiag.errors import BadInput
from gpudiag.model.ids import CaseId, Change
from gpudiag.model.results import Authority
from gpudiag.shader.library import SHIPPED, Library

Choices = Mapping[str, str]

_MOST_ELEMENTS = 1 << 24


@dataclass(frozen=True)
class Axis:
    values: tuple[str, ...]  # the first is the default
    # A snippet or a setting is the programmer's choice, so changing it can be a workaround. A workload is not.
    role: Literal["snippet", "setting", "workload"] = "workload"
    quiet: bool = False  # left out of ids at its default, as any axis added after a release must be
    switches: Mapping[str, str] = field(default_factory=dict)  # value: the framework's own way to choose it
    pattern: str = ""  # further values that a full id may name


def workload(*values: str, quiet: bool = False) -> Axis:
    return Axis(values, "workload", quiet)


def setting(*values: str, quiet: bool = False, switches: Mapping[str, str] | None = None) -> Axis:
    return Axis(values, "setting", quiet, switches or {})


def snippet(name: str, default: str, quiet: bool = False, switches: Mapping[str, str] | None = None) -> Axis:
    """The files in shaders/snippets/<name>/. The axis must have the same name."""
    others = (variant for variant in SHIPPED.variants(name) if variant != default)
    return Axis((default, *others), "snippet", quiet, switches or {})


def shapes(*values: str, quiet: bool = False) -> Axis:
    """Sizes such as 3x5x7. Any other may be named, and `build` raises BadInput for one that it cannot take."""
    return Axis(values, "workload", quiet, pattern=r"[1-9]\d{0,5}(x[1-9]\d{0,5}){0,5}")


@dataclass(frozen=True)
class Topic:
    """Cases that go wrong on the same topic make one finding."""

    title: str  # as a finding's heading: "NaN tests miss NaN"
    breaks: str  # one plain sentence
    quiet: bool = False
    key: str = ""  # for its findings' keys, so never changed; with none, each check's name serves


@dataclass(frozen=True, eq=False, kw_only=True)
class Check:
    name: str  # family.what
    kind: Literal["probe", "kernel"]
    build: Callable[[Setup], Plan]
    topic: Topic | Callable[[Choices], Topic]
    clause: str  # the specification's rule, or the bug, that it comes from
    axes: Mapping[str, Axis] = field(default_factory=dict)
    suite: Sequence[Choices] | None = None  # the default suite's cases; None for every combination
    reports: tuple[str, ...] = ()  # public field reports that it reproduces, by their key in resources/
    batch: str = ""  # checks with the same batch can share a program
    authority: Authority = "specification"

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    def case(self, **choices: str) -> "Case":
        return Case(self, tuple((name, choices.get(name, axis.values[0])) for name, axis in sorted(self.axes.items())))

    def default_cases(self) -> list["Case"]:
        suite = combinations(self.axes) if self.suite is None else self.suite
        return list(dict.fromkeys(self.case(**choices) for choices in suite))

    def values(self, axis: str, library: Library = SHIPPED) -> list[str]:
        """With the user's own variants."""
        declared = self.axes[axis]
        return list(dict.fromkeys([*declared.values, *(library.variants(axis) if declared.role == "snippet" else ())]))

    def parse(self, chosen: Choices, library: Library = SHIPPED) -> "Case":
        """From the choices in an id that somebody gave. Raises BadInput."""
        for name, value in chosen.items():
            if name not in self.axes:
                raise BadInput(f"{self.name} has no axis {name!r}. It has: {', '.join(sorted(self.axes)) or 'none'}.")
            known, pattern = self.values(name, library), self.axes[name].pattern
            if value not in known and not (pattern and re.fullmatch(pattern, value)):
                raise BadInput(f"{self.name}: {name} cannot be {value!r}. It can be: {', '.join(known)}.")
            if value not in known and math.prod(map(int, re.findall(r"\d+", value))) > _MOST_ELEMENTS:
                raise BadInput(
                    f"{self.name}: {name}={value} is too large. It can hold at most {_MOST_ELEMENTS:,} values."
                )
        return self.case(**chosen)


@dataclass(frozen=True)
class Case:
    check: Check
    choices: tuple[tuple[str, str], ...]

    @cached_property
    def id(self) -> str:
        axes = self.check.axes
        shown = {name: value for name, value in self.choices if not axes[name].quiet or value != axes[name].values[0]}
        return str(CaseId(self.check.name, Change(shown)))

    @property
    def axes(self) -> dict[str, str]:
        return dict(self.choices)

    @property
    def topic(self) -> Topic:
        topic = self.check.topic
        topic = topic if isinstance(topic, Topic) else topic(self.axes)
        return topic if topic.key else replace(topic, key=self.check.name)

    @property
    def changeable(self) -> list[str]:
        """The axes that a programmer chooses, snippets first."""
        axes = self.check.axes
        return [name for role in ("snippet", "setting") for name, _ in self.choices if axes[name].role == role]

    def changed(self, **choices: str) -> "Case":
        return self.check.case(**self.axes | choices)


def combinations(axes: Mapping[str, Axis], **fixed: str) -> list[Choices]:
    values = ([fixed[name]] if name in fixed else axis.values for name, axis in axes.items())
    return [dict(zip(axes, row, strict=True)) for row in itertools.product(*values)]


def pairwise(axes: Mapping[str, Axis], given: Iterable[Choices] = ()) -> list[Choices]:
    """The given cases, and a few more so that any two values of any two axes meet in some case."""
    names = sorted(axes)
    rows: list[Choices] = [{name: row.get(name, axes[name].values[0]) for name in names} for row in given]
    every = [(name, value) for name in names for value in axes[name].values]
    missing = {pair for pair in itertools.combinations(every, 2) if pair[0][0] != pair[1][0]}
    for row in rows:
        missing -= set(itertools.combinations(sorted(row.items()), 2))
    while missing:
        new = dict(min(missing))
        for name in names:
            gains = {
                value: sum(tuple(sorted([(name, value), other])) in missing for other in new.items())
                for value in axes[name].values
            }
            new.setdefault(name, max(gains, key=gains.__getitem__))
        missing -= set(itertools.combinations(sorted(new.items()), 2))
        rows.append(new)
    return rows
