"""What a run was asked to write and print. A bad path is refused before the run, and no file is lost after it."""

import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from gpudiag.cli.summary import print_summary
from gpudiag.cli.terminal import print_json, say
from gpudiag.errors import BadInput
from gpudiag.report.archive.privacy import private_report
from gpudiag.saving import check_writable, save
from gpudiag.session import Run


def check_outputs(report: Path | None, junit: Path | None = None) -> None:
    if report and junit and report.resolve() == junit.resolve():
        raise BadInput("--report and --junit name the same file.")
    for path in filter(None, (report, junit)):
        check_writable(path)


def write_outputs(run: Run, report: Path | None, junit: Path | None = None) -> bool:
    """Whether every file went where it was asked to."""
    placed = []
    if report:
        from gpudiag.report.bundle import bundle_contents, zipped

        placed.append(_save_somewhere(report, zipped(bundle_contents(run))))
    if junit:
        from gpudiag.report.render.junit import junit_xml

        placed.append(_save_somewhere(junit, junit_xml(run.report)))
    return all(placed)


def print_run(run: Run, as_json: bool, quiet: bool, written: Path | None) -> None:
    if as_json:
        print_json(private_report(run.report))
    elif not quiet:
        print_summary(run.report)
    if written and not quiet:
        say(f"Wrote {written}", stderr=True)


def exit_after(run: Run, placed: bool, incomplete: bool) -> NoReturn:
    """A script must not take a run that was cut short, or that lacks a target that it named, for a clean one."""
    sys.exit(2 if not placed else run.report.exit_status() or (3 if incomplete else 0))


def _save_somewhere(path: Path, data: bytes) -> bool:
    """The folder may have filled up or gone away during the run."""
    try:
        save(path, data)
    except BadInput as problem:
        try:
            spare = Path(tempfile.mkdtemp(prefix="gpudiag-"), path.name)
            save(spare, data)
        except (BadInput, OSError):
            say(f"{problem} Nor is there room in the temporary folder.", "bold", stderr=True)
        else:
            say(f"{problem} It was saved as {spare} instead.", "bold", stderr=True)
        return False
    return True
