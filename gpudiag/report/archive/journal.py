"""Each result goes to disk as it arrives, so that a run that was killed, or took the machine down, can be exported.

A journal is an SQLite file. That gives whole records after any death, and on every system a lock that ends with its
process, which tells a killed run from a live one.
"""

import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gpudiag.diagnosis.findings import Subject, findings
from gpudiag.errors import BadInput
from gpudiag.model.evidence import Evidence
from gpudiag.model.results import FORMAT, CaseResult, Report, TargetReport
from gpudiag.model.target import TargetInfo
from gpudiag.paths import user_folder
from gpudiag.report.archive.records import EvidenceRecord, evidence_of, record_of
from gpudiag.session import Request, Run
from gpudiag.system import describe_system

_KEPT = 5
_BATCH_SECONDS = 0.25  # for passes and skips, which come in thousands; anything else is written at once
_NOT_REACHED = "The run was killed before this case ended."

log = logging.getLogger(__name__)


class _Result(Struct, array_like=True):
    target: str
    result: CaseResult
    evidence: EvidenceRecord | None
    subject: Subject | None  # of a case that went wrong
    info: TargetInfo | None  # with a target's first result, as is the next
    planned: list[str]
    left_out: int = 0


def _folder() -> Path:
    return user_folder("state") / "journals"


class Journal:
    """Never raises: a full or read-only disk costs the journal, not the run."""

    def __init__(self, request: Request) -> None:
        self.path = _folder() / f"{time.time_ns()}-{secrets.token_hex(2)}.journal"
        self._request = request
        self._cases = {case.id: case for case in request.cases}
        self._seen: set[str] = set()
        self._waiting: list[_Result] = []
        self._written_at = 0.0
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        with self._or_give_up():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"
                "CREATE TABLE entries (entry BLOB); PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 250;"
            )
            for stale in unfinished()[_KEPT:]:
                forget(stale)
        edits, untested = request.edits(), dict(request.untested)
        report = Report(seed=request.seed, untested=untested, edits=edits, system=describe_system())
        self._append(report)

    def record(self, info: TargetInfo, result: CaseResult, evidence: Evidence | None) -> None:
        """A `session.Listener`."""
        case = self._cases.get(result.id)
        subject = Subject.of(case) if case and result.verdict not in ("pass", "skipped") else None
        record = record_of(evidence) if evidence else None
        with self._lock:
            first = info.id not in self._seen
            planned = [case.id for case in self._request.cases_for(info)] if first else []
            entry = _Result(
                info.id,
                result,
                record,
                subject,
                info if first else None,
                planned,
                self._request.left_out,
            )
            self._waiting.append(entry)
            self._seen.add(info.id)
            if subject or time.monotonic() - self._written_at > _BATCH_SECONDS:
                self._flush()

    def close(self) -> None:
        """Leaves the journal for `recover`."""
        with self._lock:
            self._flush()
            if self._database:
                self._database.close()
            self._database = None

    def discard(self) -> None:
        self.close()
        forget(self.path)

    def _flush(self) -> None:
        if self._waiting:
            self._append(self._waiting)
        self._waiting, self._written_at = [], time.monotonic()

    def _append(self, entry: Report | list[_Result]) -> None:
        if self._database:
            with self._or_give_up():
                self._database.execute("INSERT INTO entries VALUES (?)", [msgspec.msgpack.encode(entry)])

    @contextmanager
    def _or_give_up(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as problem:
            log.warning("The run has no journal from here on: %s", problem)
            self._database = None


def _entries(path: Path, most: int = -1) -> list[bytes]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=0, uri=True)) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        return [entry for (entry,) in database.execute("SELECT entry FROM entries ORDER BY rowid LIMIT ?", [most])]


def unfinished() -> list[Path]:
    """The journals of runs that were killed after at least one result, newest first."""
    found = []
    for path in sorted(_folder().glob("*.journal"), reverse=True):
        with suppress(sqlite3.Error):  # a live run holds its lock
            if len(_entries(path, 2)) == 2:
                found.append(path)
            else:
                forget(path)
    return found


def forget(path: Path) -> None:
    for file in (path, path.with_name(f"{path.name}-wal")):
        with suppress(OSError):
            file.unlink()


def recover(path: Path) -> Run:
    """Cases that had not ended are `skipped`, and findings have no workarounds. Raises BadInput."""
    try:
        first, *rest = _entries(path)
        start = msgspec.msgpack.decode(first, type=Report)
        if start.format != FORMAT:
            raise BadInput(
                f"The run in {path} is that of gpudiag {start.version}, and only that version can recover it."
            )
        entries = [entry for batch in rest for entry in msgspec.msgpack.decode(batch, type=list[_Result])]
    except (sqlite3.Error, ValueError, msgspec.DecodeError) as problem:
        raise BadInput(f"Cannot recover the run in {path}: {problem}.") from None
    targets = [
        _target_report(entry.info, [each for each in entries if each.target == entry.target])
        for entry in entries
        if entry.info
    ]
    evidence = {(entry.target, entry.result.id): evidence_of(entry.evidence) for entry in entries if entry.evidence}
    return Run(replace(start, targets=sorted(targets, key=lambda target: target.id)), evidence)


def _target_report(info: TargetInfo, entries: list[_Result]) -> TargetReport:
    results = {
        case_id: CaseResult(case_id, "skipped", 0, _NOT_REACHED, unreached=True) for case_id in entries[0].planned
    }
    results |= {entry.result.id: entry.result for entry in entries}
    wrong = {entry.result.id: entry.subject for entry in entries if entry.subject}
    return TargetReport(
        id=info.id,
        renderer=info.renderer,
        software=info.software,
        cases=list(results.values()),
        findings=findings([result for result in results.values() if result.id in wrong], wrong),
        profile={name: fact for result in results.values() for name, fact in result.facts.items()},
        info=info,
        left_out=entries[0].left_out,
    )
