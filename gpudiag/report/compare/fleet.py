"""Many reports, as a support team has them: which machines have the same findings, and on which GPU and driver."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from gpudiag.errors import BadInput
from gpudiag.model.results import WORST_FIRST, Verdict, worst
from gpudiag.report.archive.digest import TargetDigest
from gpudiag.report.archive.folders import report_files
from gpudiag.report.archive.reading import read_digest


@dataclass(frozen=True)
class _Named:
    """A finding, as any report that has it names it."""

    key: str
    verdict: Verdict
    title: str = field(compare=False)


class _Kind(NamedTuple):
    """What the members of a group share."""

    findings: frozenset[_Named]
    ran: bool
    incomplete: bool


class Member(Struct, frozen=True):
    """One target of one report."""

    file: str
    target: str
    renderer: str
    driver: str


class Group(Struct, frozen=True):
    verdict: Verdict
    findings: list[str]  # "verdict: title", the worst first, and the rarest first among those
    stacks: dict[str, int]  # "GPU, driver": how many members have it
    members: list[Member]
    incomplete: bool  # their runs ended early or left cases out, so they may have more findings


class Spread(Struct, frozen=True):
    """Which stacks a finding goes with."""

    finding: str
    stacks: dict[str, tuple[int, int]]  # "GPU, driver": how many of its targets have the finding, and of how many


class Fleet(Struct, frozen=True):
    reports: int
    groups: list[Group]
    findings: list[Spread]
    common: list[str]  # findings that every complete group has
    unreadable: dict[str, str]  # file: why


def group_reports(paths: Iterable[Path]) -> Fleet:
    """A report that cannot be read is listed, and does not stop the rest."""
    files, unreadable = report_files(paths), {}
    read: list[tuple[Path, str, TargetDigest]] = []
    for file in files:
        try:
            digest = read_digest(file)
        except BadInput as problem:
            unreadable[str(file)] = str(problem)
            continue
        if not digest.targets:
            unreadable[str(file)] = f"{file} tested no target."
        read += [(file, digest.version, target) for target in digest.targets]
    alike = _by_kind(read)
    order = _worst_and_rarest_first(alike)
    groups = [_group(kind, order, members) for kind, members in alike.items()]
    complete = [kind.findings for kind in alike if kind.ran and not kind.incomplete]
    return Fleet(
        len(files) - len(unreadable),
        sorted(groups, key=lambda group: (WORST_FIRST.index(group.verdict), -len(group.members))),
        [_spread(finding, alike) for finding in order],
        [_label(each) for each in order if len(complete) > 1 and all(each in found for found in complete)],
        unreadable,
    )


def _by_kind(read: list[tuple[Path, str, TargetDigest]]) -> dict[_Kind, list[Member]]:
    """Where a report does not say that --only narrowed it, a fuller one of the same version and API shows it."""
    fullest: Counter[tuple[str, str]] = Counter()
    for _, version, target in read:
        fullest[version, target.info.api] = max(fullest[version, target.info.api], target.chosen)
    alike: dict[_Kind, list[Member]] = {}
    for file, version, target in read:
        incomplete = target.unreached + target.left_out > 0 or 0 < target.chosen < fullest[version, target.info.api]
        member = Member(str(file), target.id, target.renderer, target.info.driver)
        alike.setdefault(_Kind(_named(target), target.tested != 0, incomplete), []).append(member)
    return alike


def _worst_and_rarest_first(alike: Mapping[_Kind, list[Member]]) -> list[_Named]:
    counts: Counter[_Named] = Counter()
    for kind, members in alike.items():
        counts.update(dict.fromkeys(kind.findings, len(members)))
    return sorted(counts, key=lambda each: (WORST_FIRST.index(each.verdict), counts[each], each.key))


def _spread(finding: _Named, alike: Mapping[_Kind, list[Member]]) -> Spread:
    """A run that ended early without the finding is no evidence that its stack lacks it."""
    having: Counter[str] = Counter()
    lacking: Counter[str] = Counter()
    for kind, members in alike.items():
        if finding in kind.findings:
            having.update(map(_stack, members))
        elif kind.ran and not kind.incomplete:
            lacking.update(map(_stack, members))
    return Spread(_label(finding), {stack: (count, count + lacking[stack]) for stack, count in having.most_common()})


def _named(target: TargetDigest) -> frozenset[_Named]:
    """Quiet findings, such as differences on undefined inputs, would split groups and tell nothing."""
    return frozenset(_Named(each.key, each.verdict, each.title) for each in target.findings if not each.quiet)


def _label(finding: _Named) -> str:
    return f"{finding.verdict}: {finding.title}"


def _stack(member: Member) -> str:
    return f"{member.renderer}, {member.driver}"


def _group(kind: _Kind, order: list[_Named], members: list[Member]) -> Group:
    findings = [each for each in order if each in kind.findings]
    without_findings: Verdict = "pass" if kind.ran and not kind.incomplete else "skipped"
    verdict = worst([without_findings, *(each.verdict for each in findings)])
    stacks = dict(Counter(map(_stack, members)).most_common())
    return Group(verdict, list(map(_label, findings)), stacks, members, kind.incomplete)
