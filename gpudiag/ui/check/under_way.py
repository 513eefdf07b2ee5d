"""One check, from opening its targets to its results. It knows no widget: the page reads its progress on a timer."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpudiag.checks.catalog import default_suite
from gpudiag.checks.check import Case
from gpudiag.diagnosis.findings import topic_of
from gpudiag.experiments.load import load_experiment
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.model.results import CaseResult, Verdict
from gpudiag.model.target import TargetInfo
from gpudiag.report.archive.journal import Journal
from gpudiag.report.compare.elsewhere import with_references
from gpudiag.session import Request, Run, run_checks
from gpudiag.shader.library import SHIPPED
from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.discovery import Found
from gpudiag.targets.target import Target
from gpudiag.ui.target_pool import BROWSER, TargetPool


@dataclass
class Progress:
    total: int = 0  # 0 until the target is open
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    diagnosed: tuple[int, int] | None = None  # done, of all
    problem: str = ""


class CheckUnderWay:
    def __init__(self, pool: TargetPool, ids: Sequence[str], untested: Mapping[str, str], path: Path | None) -> None:
        """Runs the experiment at `path` as it is now, or else the default suite."""
        self._pool, self._ids, self._untested, self._path = pool, ids, untested, path
        self._targets: list[Target] = []
        self._journal: Journal | None = None
        self._abandoned = False
        self._cases: dict[str, Case] = {}
        self.cancelled = threading.Event()
        self.skip_browser = threading.Event()
        self.browser: Target | None = None  # left open after a whole run
        self.address = ""  # of the page that the browser is asked to open
        self.lock = threading.Lock()  # for what follows
        self.progress = {name: Progress() for name in ids}
        self.trouble: dict[tuple[Verdict, str], dict[str, int]] = {}  # by verdict and topic: cases on each target
        self.latest: Frame | None = None

    def run(self) -> Run:
        """It blocks."""
        experiment = self._path and load_experiment(self._path)
        cases, library = (experiment.cases, experiment.library) if experiment else (default_suite(), SHIPPED)
        self._cases = {case.id: case for case in cases}
        found = self._pool.open_own(self._ids, BrowserWait(self._note_address, self.skip_browser))
        request = Request(cases, library=library, untested={**self._untested, **found.unavailable})
        self._targets = found.opened
        for target in found.opened:
            self.progress[target.info.id].total = len(request.cases_for(target.info))
        for name, reason in found.unavailable.items():
            self.progress[name].problem = reason
        try:
            self._journal = Journal(request)
            run = run_checks(found.opened, request, self._record, self.cancelled, self._record_diagnosis)
            if not self._abandoned:
                self._journal.discard()
            if not self.cancelled.is_set():
                self.browser = next((target for target in found.opened if target.info.id == BROWSER), None)
            return with_references(run)
        finally:
            Found([target for target in found.opened if target is not self.browser], {}).close()

    def cancel(self) -> None:
        """It blocks while the targets close. `run` then returns what it has."""
        self.cancelled.set()
        self.skip_browser.set()
        for target in self._targets:
            target.close()

    def abandon(self) -> None:
        """Ends the run with nobody left to see its results, which therefore stay in the journal for the next start."""
        self._abandoned = True
        self.cancel()
        if self._journal:
            self._journal.close()

    def _note_address(self, address: str) -> None:
        self.address = address

    def _record(self, info: TargetInfo, result: CaseResult, evidence: Evidence | None) -> None:
        assert self._journal
        self._journal.record(info, result, evidence)
        with self.lock:
            self.progress[info.id].verdicts[result.verdict] += 1
            if result.verdict in ("pass", "skipped"):
                return
            topic = topic_of(result, self._cases[result.id].topic)
            if not (topic.quiet and result.verdict == "quirk"):
                counts = self.trouble.setdefault((result.verdict, topic.title), {})
                counts[info.id] = counts.get(info.id, 0) + 1
            if evidence and evidence.frames and evidence.frames[-1].role == "output":
                self.latest = evidence.frames[-1]

    def _record_diagnosis(self, info: TargetInfo, done: int, total: int) -> None:
        self.progress[info.id].diagnosed = done, total
