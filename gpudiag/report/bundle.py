"""A report as one .zip. docs/reports.md describes what is in it."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from gpudiag.errors import Unavailable
from gpudiag.model.evidence import Evidence
from gpudiag.model.results import CaseResult, Finding, Report
from gpudiag.report.archive.digest import digest_of
from gpudiag.report.archive.privacy import Scrubber
from gpudiag.report.archive.reading import DIGEST, REPORT, is_report, read_bundle
from gpudiag.report.archive.records import record_of
from gpudiag.report.archive.store import EvidenceWriter, Key, StoredEvidence
from gpudiag.report.archive.validation import is_readable
from gpudiag.report.compare.elsewhere import with_references
from gpudiag.report.render.markdown import finding_markdown, summary_markdown
from gpudiag.report.render.page import report_html
from gpudiag.saving import save
from gpudiag.session import Run
from gpudiag.shader.spirv.compile import InvalidShader, spirv_of

__all__ = ["bundle_contents", "is_report", "read_bundle", "report_schema", "write_bundle", "zipped"]

_MOST_LOOSE_BYTES = 64_000  # larger tensors are kept once, in evidence/


def write_bundle(run: Run, path: Path) -> None:
    """Raises BadInput."""
    save(path, zipped(bundle_contents(run)))


def bundle_contents(run: Run) -> dict[str, bytes]:
    """Exactly what `write_bundle` stores, by member name."""
    scrubber = Scrubber()
    report = scrubber.report(with_references(run).report)
    evidence = {key: scrubber.evidence(each) for key, each in run.evidence.items()}
    store = EvidenceWriter()
    # One case's evidence from different targets is alike, and compresses best side by side.
    records = ((key, record_of(evidence[key])) for key in sorted(evidence, key=lambda key: key[::-1]))
    too_large = {key for key, record in records if not (is_readable(record) and store.add(key, record))}
    for target in report.targets:
        target.cases = [_without_evidence(case) if (target.id, case.id) in too_large else case for case in target.cases]
    return {
        "summary.md": summary_markdown(report).encode(),
        "report.html": report_html(Run(report, evidence)).encode(),
        REPORT: msgspec.json.encode(report),
        "report.schema.json": msgspec.json.format(msgspec.json.encode(report_schema())),
        DIGEST: msgspec.json.encode(digest_of(report)),
        **dict(_finding_files(report, evidence, fresh=not isinstance(run.evidence, StoredEvidence))),
        **store.members(),
    }


def _without_evidence(case: CaseResult) -> CaseResult:
    return msgspec.structs.replace(case, note=f"{case.note} Its evidence was too large for the report.".strip())


def zipped(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def report_schema() -> dict[str, object]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:40].strip("-").lower() or "unnamed"


def _finding_files(report: Report, evidence: Mapping[Key, Evidence], fresh: bool) -> Iterator[tuple[str, bytes]]:
    """A folder for each finding, for whoever unzips the report and has no gpudiag.

    SPIR-V comes from the cache that the driver's came from, so only a `fresh` run has it.
    """
    for target in report.targets:
        for number, finding in enumerate(target.findings, 1):
            folder = f"findings/{_slug(target.id)}/{number:02}-{_slug(finding.title)}"
            listing: list[str] = []
            for prefix, name in _shown_cases(finding):
                if shown := evidence.get((target.id, name)):
                    for file, data, meaning in _case_files(shown, fresh and target.info.api == "vulkan"):
                        listing.append(f"{prefix}{file}: {meaning}")
                        yield f"{folder}/{prefix}{file}", data
            yield f"{folder}/finding.md", finding_markdown(finding, listing).encode()


def _shown_cases(finding: Finding) -> list[tuple[str, str]]:
    return [("", finding.cases[0]), *([("minimal/", finding.minimal.evidence)] if finding.minimal else [])]


def _case_files(evidence: Evidence, with_spirv: bool) -> Iterator[tuple[str, bytes, str]]:
    for number, step in enumerate(evidence.job.passes, 1):
        suffix = "comp" if step.stage == "compute" else "frag"
        if step.module.text:
            yield f"pass{number}.{suffix}", step.module.text.encode(), f"the {step.stage} shader of {evidence.case}"
        if with_spirv or step.module.code:
            with suppress(InvalidShader, Unavailable):
                yield f"pass{number}.spv", spirv_of(step), "that shader as the driver got it"
    for number, log in enumerate(evidence.logs, 1):
        if log:
            yield f"pass{number}.log", log.encode(), "what the driver said"
    for number, frame in enumerate(evidence.frames):
        if len(frame.data) <= _MOST_LOOSE_BYTES:
            layout, grid = frame.layout, frame.layout.grid
            meaning = (
                f"{frame.role}, little-endian {layout.element} of shape {list(layout.shape)}, "
                f"stored as {type(layout).__name__} in {grid.width} x {grid.rows} texels of {grid.lanes}"
            )
            yield f"{number}-{_slug(frame.title)}.bin", frame.data, meaning
