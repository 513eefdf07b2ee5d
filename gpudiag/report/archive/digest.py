"""The few kilobytes of a report that grouping hundreds of them needs. Any report's JSON also decodes as a digest."""

import msgspec
from msgspec import Struct

from gpudiag.model.results import Report, Verdict


class FindingDigest(Struct, frozen=True, omit_defaults=True):
    key: str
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
    unreached: int = 0
    chosen: int = 0  # cases that were asked for
    left_out: int = 0


class Digest(Struct, frozen=True):
    format: int
    targets: tuple[TargetDigest, ...]
    version: str = ""


def digest_of(report: Report) -> Digest:
    digest = msgspec.convert(report, Digest, from_attributes=True)
    targets = (
        msgspec.structs.replace(
            each,
            tested=sum(case.verdict != "skipped" for case in target.cases),
            unreached=sum(case.unreached for case in target.cases),
            chosen=len(target.cases),
        )
        for each, target in zip(digest.targets, report.targets, strict=True)
    )
    return Digest(digest.format, tuple(targets), digest.version)
