"""Many reports, as a support team has them: which machines have the same findings, and on which GPU and driver."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from gpudiag.errors import BadInput
from gpudiag.report.digest import TargetDigest
from gpudiag.report.reading import REPORT, read_digest
from gpudiag.results import WORST_FIRST, Verdict, worst

_Named = tuple[Verdict, str]  # a finding's verdict and title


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


class Spread(Struct, frozen=True):
    """Which stacks a finding goes with."""

    finding: str
    stacks: dict[str, tuple[int, int]]  # "GPU, driver": how many of its targets have the finding, and of how many


class Fleet(Struct, frozen=True):
    reports: int
    groups: list[Group]
    findings: list[Spread]
    common: list[str]  # findings that every group has
    unreadable: dict[str, str]  # file: why


def report_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the reports in it and in its folders, unless it is an unzipped report itself."""
    return list(dict.fromkeys(file for path in paths for file in _reports_in(path)))


def _reports_in(path: Path) -> Iterator[Path]:
    if not path.is_dir() or ((path / REPORT).exists() and (path / "summary.md").exists()):
        yield path
        return
    try:
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError as problem:
        raise BadInput(f"Cannot read {path}: {problem.strerror}.") from None
    for entry in entries:
        if (entry.is_dir() and not entry.is_symlink()) or (
            entry.suffix.lower() in (".zip", ".json") and entry.is_file()
        ):
            yield from _reports_in(entry)


def group_reports(paths: Iterable[Path]) -> Fleet:
    """A report that cannot be read is listed, and does not stop the rest."""
    files, unreadable = report_files(paths), {}
    alike: dict[tuple[bool, frozenset[_Named]], list[Member]] = {}
    for file in files:
        try:
            targets = read_digest(file).targets
        except BadInput as problem:
            unreadable[str(file)] = str(problem)
            continue
        if not targets:
            unreadable[str(file)] = f"{file} tested no target."
        for target in targets:
            member = Member(str(file), target.id, target.renderer, target.info.driver)
            alike.setdefault((target.tested != 0, _named(target)), []).append(member)
    tested = {found: members for (ran, found), members in alike.items() if ran}
    having: dict[_Named, Counter[str]] = {}
    for found, members in tested.items():
        for finding in found:
            having.setdefault(finding, Counter()).update(map(_stack, members))
    order = sorted(having, key=lambda each: (WORST_FIRST.index(each[0]), having[each].total(), each[1]))
    totals = Counter(_stack(member) for members in tested.values() for member in members)
    groups = [
        _group(ran, [each for each in order if each in found], members) for (ran, found), members in alike.items()
    ]
    return Fleet(
        len(files) - len(unreadable),
        sorted(groups, key=lambda group: (WORST_FIRST.index(group.verdict), -len(group.members))),
        [
            Spread(_label(each), {stack: (count, totals[stack]) for stack, count in having[each].most_common()})
            for each in order
        ],
        [_label(each) for each in order if len(tested) > 1 and all(each in found for found in tested)],
        unreadable,
    )


def _named(target: TargetDigest) -> frozenset[_Named]:
    """Quiet findings, such as differences on undefined inputs, would split groups and tell nothing."""
    return frozenset((finding.verdict, finding.title) for finding in target.findings if not finding.quiet)


def _label(finding: _Named) -> str:
    return ": ".join(finding)


def _stack(member: Member) -> str:
    return f"{member.renderer}, {member.driver}"


def _group(ran: bool, findings: list[_Named], members: list[Member]) -> Group:
    verdict = worst(["pass", *(verdict for verdict, _ in findings)]) if ran else "skipped"
    return Group(verdict, list(map(_label, findings)), dict(Counter(map(_stack, members)).most_common()), members)
