"""The few kilobytes of a report that grouping hundreds of them needs. Any report's JSON also decodes as a digest."""

import msgspec
from msgspec import Struct

from gpudiag.results import Report, Verdict


class FindingDigest(Struct, frozen=True, omit_defaults=True):
    title: str
    verdict: Verdict
    quiet: bool = False


class StackDigest(Struct, frozen=True):
    api: str
    driver: str


class TargetDigest(Struct, frozen=True):
    id: str
    renderer: str
    software: bool
    info: StackDigest
    findings: tuple[FindingDigest, ...]
    tested: int | None = None  # cases that ran


class Digest(Struct, frozen=True):
    format: int
    targets: tuple[TargetDigest, ...]


def digest_of(report: Report) -> Digest:
    digest = msgspec.convert(report, Digest, from_attributes=True)
    counts = (sum(case.verdict != "skipped" for case in target.cases) for target in report.targets)
    targets = (msgspec.structs.replace(each, tested=count) for each, count in zip(digest.targets, counts, strict=True))
    return Digest(digest.format, tuple(targets))
