"""Opening a report: a bundle, the folder that it was unzipped to, or the output of `check --json`."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from gpudiag import __version__
from gpudiag.archive import Archive, size_text
from gpudiag.errors import BadInput
from gpudiag.model.results import FORMAT, Report
from gpudiag.report.archive.digest import Digest, digest_of
from gpudiag.report.archive.migration import MALFORMED, migrate_digest, migrate_evidence, migrate_report
from gpudiag.report.archive.store import INDEX, StoredEvidence
from gpudiag.report.archive.validation import Inconsistent, validate_report
from gpudiag.session import Run
from gpudiag.text import decode_text

REPORT = "report.json"
DIGEST = "digest.json"
MOST_REPORT_BYTES = 32_000_000


class _Header(msgspec.Struct):
    format: int
    targets: msgspec.Raw = msgspec.Raw()
    version: object = None


def is_report(path: Path) -> bool:
    """Whether it is meant as one. A damaged archive is not, and any reader of it will say why."""
    if _is_json(path):
        return True
    try:
        Archive(path, REPORT).close()
    except BadInput:
        return False
    return True


def read_bundle(path: Path) -> Run:
    """Raises BadInput, and so may a later look at a damaged case's evidence."""
    if _is_json(path):
        return Run(read_report(path), {})
    archive = Archive(path, REPORT, alone=path.is_file())
    try:
        text = archive.text(REPORT, MOST_REPORT_BYTES)
        report = _report(text, path)
        if INDEX not in archive:
            archive.close()
            return Run(report, {})
        archive.detach()
        evidence = StoredEvidence(archive, _evidence_migration(report) if _format_of(text, path) < FORMAT else None)
    except BadInput:
        archive.close()
        raise
    weakref.finalize(evidence, archive.close)
    return Run(report, evidence)


def read_report(path: Path) -> Report:
    if _is_json(path):
        return _report(_json_text(path), path)
    with Archive(path, REPORT, alone=path.is_file()) as archive:
        return _report(archive.text(REPORT, MOST_REPORT_BYTES), path)


def read_digest(path: Path) -> Digest:
    if not _is_json(path):
        with Archive(path, REPORT, alone=path.is_file()) as archive:
            if DIGEST in archive and (digest := _digest(archive.text(DIGEST, MOST_REPORT_BYTES), path)):
                return digest
    return digest_of(read_report(path))


def _is_json(path: Path) -> bool:
    """By its name or, since redirected output may have any name, by its first letter."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                first_letter = decode_text(file.read(256)).lstrip()[:1]
            return path.suffix.lower() == ".json" or first_letter == "{"
    return False


def _json_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_REPORT_BYTES:
            raise BadInput(f"Cannot read {path}: the limit for a report's JSON is {size_text(MOST_REPORT_BYTES)}.")
        return decode_text(path.read_bytes(), "replace")
    except OSError as problem:
        raise BadInput(f"Cannot read {path}: {problem.strerror}.") from None


def _report(text: str, path: Path) -> Report:
    with _or_damaged(path):
        if _format_of(text, path) == FORMAT:
            report = msgspec.json.decode(text, type=Report)
        else:
            migrate_report(plain := msgspec.json.decode(text))
            report = msgspec.convert(plain, Report)
    try:
        validate_report(report)
    except Inconsistent as problem:
        raise BadInput(f"{path} is damaged: {problem}.") from None
    return report


def _digest(text: str, path: Path) -> Digest | None:
    """None for an old one that says too little."""
    with _or_damaged(path):
        if _format_of(text, path) == FORMAT:
            return msgspec.json.decode(text, type=Digest)
        plain = msgspec.json.decode(text)
        return msgspec.convert(plain, Digest) if migrate_digest(plain) else None


def _evidence_migration(report: Report) -> Callable[[str, Any], None]:
    vulkan, edited = {target.id for target in report.targets if target.info.api == "vulkan"}, set(report.edits)
    return lambda target, evidence: migrate_evidence(evidence, target in vulkan, edited)


def _format_of(text: str, path: Path) -> int:
    header = msgspec.json.decode(text, type=_Header)
    if header.format > FORMAT:
        maker = f" by gpudiag {header.version[:20]}" if isinstance(header.version, str) else ""
        raise BadInput(
            f"{path} was written{maker} in a newer format, {header.format}. This is gpudiag {__version__}, "
            f"which reads formats up to {FORMAT}: update it, or open report.html inside."
        )
    if header.format < 1 or not header.targets:
        raise BadInput(f"{path} is not a gpudiag report.")
    return header.format


@contextmanager
def _or_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, RecursionError, *MALFORMED) as problem:
        cause = f"it lacks {problem}" if isinstance(problem, KeyError) else problem
        raise BadInput(f"{path} is damaged, or is not a gpudiag report: {cause}.") from None
