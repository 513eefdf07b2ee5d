"""Opening a report: a bundle, the folder that it was unzipped to, or the output of `check --json`."""

import weakref
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from gpudiag import __version__
from gpudiag.archive import Archive, size_text
from gpudiag.errors import BadInput
from gpudiag.model.results import FORMAT, Report
from gpudiag.report.archive.digest import Digest, digest_of
from gpudiag.report.archive.store import INDEX, StoredEvidence
from gpudiag.report.archive.validation import Inconsistent, validate_report
from gpudiag.session import Run
from gpudiag.text import decode_text

REPORT = "report.json"
DIGEST = "digest.json"
MOST_REPORT_BYTES = 32_000_000

_Record = TypeVar("_Record", Report, Digest)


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
    archive = Archive(path, REPORT)
    try:
        report = _report(archive.text(REPORT, MOST_REPORT_BYTES), path)
        if INDEX not in archive:
            archive.close()
            return Run(report, {})
        archive.detach()
        evidence = StoredEvidence(archive)
    except BadInput:
        archive.close()
        raise
    weakref.finalize(evidence, archive.close)
    return Run(report, evidence)


def read_report(path: Path) -> Report:
    if _is_json(path):
        return _report(_json_text(path), path)
    with Archive(path, REPORT) as archive:
        return _report(archive.text(REPORT, MOST_REPORT_BYTES), path)


def read_digest(path: Path) -> Digest:
    if not _is_json(path):
        with Archive(path, REPORT) as archive:
            if DIGEST in archive:
                return _decoded(archive.text(DIGEST, MOST_REPORT_BYTES), Digest, path)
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
    report = _decoded(text, Report, path)
    try:
        validate_report(report)
    except Inconsistent as problem:
        raise BadInput(f"{path} is damaged: {problem}.") from None
    return report


def _decoded(text: str, record: type[_Record], path: Path) -> _Record:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format > FORMAT:
            maker = f" by gpudiag {header.version[:20]}" if isinstance(header.version, str) else ""
            raise BadInput(
                f"{path} was written{maker} in a newer format, {header.format}. "
                f"This is gpudiag {__version__}, which reads format {FORMAT}: update it, or open report.html inside."
            )
        if header.format < 1 or not header.targets:
            raise BadInput(f"{path} is not a gpudiag report.")
        return msgspec.json.decode(text, type=record)
    except (msgspec.DecodeError, RecursionError) as problem:
        raise BadInput(f"{path} is damaged, or is not a gpudiag report: {problem}.") from None
