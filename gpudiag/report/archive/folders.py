"""Finds the reports in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gpudiag.archive import Archive
from gpudiag.errors import BadInput
from gpudiag.report.archive.reading import DIGEST, MOST_REPORT_BYTES, REPORT

_MEMBERS = {REPORT, DIGEST, "report.schema.json", "evidence", "findings"}


def report_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the reports in it and in its folders. One that lies beside its own .zip counts once."""
    return list(dict.fromkeys(file for path in paths for file in _reports_in(path)))


def _reports_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    try:
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError as problem:
        raise BadInput(f"Cannot read {path}: {problem.strerror}.") from None
    if _is_unzipped(path):
        entries = [entry for entry in entries if entry.name not in _MEMBERS]
        if not any(_unzips_to(entry, path) for entry in entries):
            yield path
    for entry in entries:
        if entry.is_dir():
            if not entry.is_symlink() and not _unzips_to(entry.with_name(f"{entry.name}.zip"), entry):
                yield from _reports_in(entry)
        elif entry.suffix.lower() in (".zip", ".json") and entry.is_file():
            yield entry


def _is_unzipped(folder: Path) -> bool:
    return (folder / REPORT).is_file() and (folder / "summary.md").is_file()


def _unzips_to(archive: Path, folder: Path) -> bool:
    if archive.suffix.lower() == ".zip" and _is_unzipped(folder):
        with suppress(BadInput, OSError), Archive(archive, REPORT) as zipped:
            if zipped.size(REPORT) == (folder / REPORT).stat().st_size:
                return zipped.read(REPORT, MOST_REPORT_BYTES) == (folder / REPORT).read_bytes()
    return False


def is_folder_of_reports(path: Path) -> bool:
    if not path.is_dir() or any(each.suffix.lower() == ".toml" for each in path.iterdir()):
        return False
    found = report_files([path])
    return len(found) > 1 or any(each.is_file() and each.name.lower() != "report.json" for each in found)
