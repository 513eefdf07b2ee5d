"""The workbench's state, which its widgets show and change: a case, a target, edits, and the latest run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gpudiag.checks.check import Case
from gpudiag.errors import BadInput
from gpudiag.numerics import Array
from gpudiag.report.replay import Replayed, replay
from gpudiag.results import DEFAULT_SEED, CaseResult, Evidence, TargetReport
from gpudiag.running.judge import Judged
from gpudiag.running.trial import Trial, run_trial
from gpudiag.session import Run
from gpudiag.targets.target import Target
from gpudiag.ui.editor.project import Project, experiment_project, shipped_project
from gpudiag.ui.editor.snapshot import Snapshot, from_evidence, run_live
from gpudiag.ui.editor.watch import Watch
from gpudiag.ui.inspector.widgets.background import Background

_NO_TARGET = "No GPU target is open on this machine, so nothing can be run."
_ASK_FIRST = "An experiment's shaders run only when you ask. Read them, then press Run."


@dataclass(frozen=True)
class Origin:
    """The run, made here or read from a report, that a case was opened from."""

    run: Run
    target: TargetReport

    def result(self, case_id: str) -> CaseResult | None:
        return next((each for each in self.target.cases if each.id == case_id), None)

    def cause(self, case_id: str) -> str:
        """The snippet that the diagnosis blames, if any."""
        findings = (each for each in self.target.findings if case_id in each.cases)
        return next((each.axis for finding in findings for each in finding.conditions if each.cause), "")


class Bench(QObject):
    chosen = Signal()  # another case, target or project
    state_changed = Signal()  # running, stale or the notice
    finished = Signal(bool)  # `latest` is new; whether it is of another check than the one before
    other_finished = Signal(str, list, str)  # another target's id, its frames, and why it has none

    def __init__(self, parent: QObject, targets: Callable[[], Mapping[str, Target]]) -> None:
        super().__init__(parent)
        self.targets = targets
        self.shipped = self.project = shipped_project()
        self.case_id, self.target_id = "", ""
        self.case: Case | None = None  # None for a report's case that this machine does not have
        self.origin: Origin | None = None
        self.inputs: dict[str, Array] = {}
        self.watch: Callable[[], Watch | None] = lambda: None
        self.latest: Snapshot | None = None
        self.good: Snapshot | None = None  # the latest with an output
        self.outdated = False  # something has changed since `latest`
        self.running = False
        self.notice = ""
        self.timeout = 10.0
        # Off for a stranger's shaders and after a lost device, until the user presses Run.
        self.automatic = True
        self._fresh = True
        self._asked: Project | None = None
        self._experiments: dict[str, Project] = {}
        self.background = Background(self)
        self.background.failed.connect(self._failed)

    @property
    def target(self) -> Target | None:
        return self.targets().get(self.target_id)

    @property
    def stale(self) -> bool:
        return bool(self.good) and (self.outdated or self.good is not self.latest)

    def trial(self, case: Case) -> Trial:
        seed = self.origin.run.report.seed if self.origin else DEFAULT_SEED
        return Trial(case, seed, self.project.store.library, dict(self.inputs), self.timeout)

    def tell(self, notice: str) -> None:
        self.notice = notice
        self.state_changed.emit()

    def open_case(self, target_id: str, case_id: str, evidence: Evidence | None, run: Run | None) -> None:
        report = next((each for each in run.report.targets if each.id == target_id), None) if run else None
        self.origin = Origin(run, report) if run and report else None
        case_id = evidence.case if evidence else case_id
        project, case = self._experiments.get(case_id.partition(":")[0], self.shipped), None
        with suppress(BadInput):
            case = project.find(case_id)
        self._begin(project, case, case_id, target_id)
        target = self.targets().get(target_id)
        here = target and (not report or target.info.renderer == report.renderer)
        if evidence:
            # A finding's minimal case has the id of a case, but its own inputs and result.
            own = run and run.evidence.get((target_id, case_id))
            result = self.origin.result(case_id) if self.origin and own and own.job == evidence.job else None
            snapshot = from_evidence(evidence, result, report.info if report else None)
            if not result:
                self.inputs = snapshot.input_values()
            elif evidence.kept_texels:
                self.notice = (
                    f"Only the worst {len(evidence.kept_texels)} texels were kept, packed together. Run shows them all."
                )
            self._finish(snapshot)
        elif case and here and self.automatic:
            self.run()
        else:
            self.tell(f"This run keeps no values for the case. {self._how_to_run()}")

    def _how_to_run(self) -> str:
        if not self.case:
            return "Its check is not part of this version of gpudiag; if it is an experiment's, open the experiment."
        return "Press Run to try it on this machine." if self.target else _NO_TARGET

    def open_experiment(self, path: Path, own: bool) -> None:
        """`own` is for one that the user has just made, which is run at once."""
        try:
            project = experiment_project(path)
        except (BadInput, OSError) as problem:
            self.tell(str(problem))
            return
        case = project.cases[0]
        self._experiments[case.check.name], self.origin = project, None
        self._begin(project, case, case.id, self.target_id)
        if own:
            self.run()
        else:
            self.tell(_ASK_FIRST)

    def reload_experiment(self) -> None:
        """After its manifest has changed. With a mistake in it, the earlier one stays."""
        assert self.project.path
        try:
            project = experiment_project(self.project.path, self.project)
        except (BadInput, OSError) as problem:
            self.tell(str(problem))
            return
        case = project.cases[0]
        with suppress(BadInput):
            case = project.find(self.case_id)
        project.store.reload()
        self.project = self._experiments[case.check.name] = project
        self.inputs = {}
        self._choose(case)

    def _begin(self, project: Project, case: Case | None, case_id: str, target_id: str) -> None:
        self.background.drop()
        self.project, self.case, self.case_id = project, case, case_id
        self.target_id = target_id if target_id in self.targets() else next(iter(self.targets()), "")
        self.inputs, self.latest, self.good, self.notice = {}, None, None, ""
        self.running, self.outdated, self._fresh = False, False, True
        self.automatic = not project.path or project is self._asked
        problems = project.store.reload()[1]
        self.chosen.emit()
        self.finished.emit(True)
        self.tell(problems[0] if problems else "")

    def choose_id(self, case_id: str) -> None:
        project = self._experiments.get(case_id.partition(":")[0], self.shipped)
        try:
            case = project.find(case_id)
        except BadInput as problem:
            self.chosen.emit()
            self.tell(str(problem))
            return
        if not self.case or case.check is not self.case.check:
            self._begin(project, case, case.id, self.target_id)
        self.choose(case)

    def choose(self, case: Case) -> None:
        """Changed inputs stay through a change of variant, but not of workload."""
        before, axes = self.case.choices if self.case else (), case.check.axes
        same_check = self.case and self.case.check is case.check
        if not same_check or any(axes[name].role == "workload" for name, _ in set(case.choices) - set(before)):
            self.inputs = {}
        self._fresh = self._fresh or not same_check
        self._choose(case)

    def _choose(self, case: Case) -> None:
        self.case, self.case_id = case, case.id
        self.chosen.emit()
        self.changed()

    def choose_target(self, target_id: str) -> None:
        self.target_id = target_id
        self.chosen.emit()
        self.changed()

    def set_input(self, name: str, values: Array) -> None:
        if self.good and not self.good.attempt:  # a stored probe has only its worst texels, of every input
            self.inputs = self.good.input_values() | self.inputs
        self.inputs[name] = values
        self.changed()

    def reset_inputs(self) -> None:
        self.inputs = {}
        self.changed()

    def touch(self) -> None:
        """The text is being changed, so a run that is under way is already out of date."""
        self.background.drop("run")
        if self.running or not self.outdated:
            self.running, self.outdated = False, True
            self.state_changed.emit()

    def changed(self) -> None:
        self.touch()
        if self.automatic and self.case:
            self.run()
        elif self.case and not self.notice:
            self.tell(_ASK_FIRST)

    def run(self) -> None:
        target, origin = self.target, self.origin
        if not target:
            self.tell(_NO_TARGET)
            return
        if self.case:
            trial, watch = self.trial(self.case), self.watch()
            self.background.start("run", lambda: run_live(target, trial, watch), self._finish)
        elif origin and (key := (origin.target.id, self.case_id)) in origin.run.evidence:
            self.background.start(
                "run", lambda: list(replay(origin.run, [target], [key], self.timeout)), self._replayed
            )
        else:
            return
        self.automatic = self.running = True
        self._asked = self.project if self.project.path else self._asked
        self.tell("")

    def _finish(self, snapshot: Snapshot) -> None:
        self.latest, self.running = snapshot, False
        store, fresh = self.project.store, self._fresh
        edited = (
            not snapshot.attempt
            and self.case
            and [p for p in snapshot.paths if p in store.paths() and store.is_edited(p)]
        )
        self.outdated = False
        if edited:
            self.notice = f"These are the stored values. Press Run to try your saved edits to {', '.join(edited)}."
        if snapshot.has_output:
            self.good, self._fresh = snapshot, False
        if snapshot.attempt and snapshot.attempt.outcome and snapshot.attempt.outcome.status == "lost":
            self.automatic = False
            self.notice = "The GPU was reset, so edits are no longer run by themselves. Press Run when you are ready."
        self.finished.emit(fresh)
        self.state_changed.emit()

    def _replayed(self, results: Sequence[Replayed]) -> None:
        self._failed(" ".join(f"The stored job on {each.target}: {each.status}. {each.detail}" for each in results))

    def _failed(self, problem: str) -> None:
        self.running = False
        self.tell(problem)

    def other_targets(self) -> list[str]:
        """Those that the shown values can be compared with."""
        if not self.good:
            return []
        own = self.good.info.id if self.good.info else ""
        ids = [*self.targets()] if self.case and self.automatic else []
        if self.origin and not self.good.attempt:
            ids += [target for target, case in self.origin.run.evidence if case == self.case_id]
        return [each for each in dict.fromkeys(ids) if each != own]

    def fetch_other(self, target_id: str) -> None:
        """The same case with the same inputs: run now or, failing that, from the report."""
        good, target, origin, case = self.good, self.targets().get(target_id), self.origin, self.case
        if not good:
            return
        key = target_id, self.case_id
        unedited = replace(self.trial(case), library=self.project.store.base) if case and self.automatic else None

        def work() -> tuple[list[Judged], str]:
            stored = origin.run.evidence.get(key) if origin and not good.attempt else None
            if stored and [each.data for each in stored.frames if each.role == "input"] == [
                e.data for e in good.inputs
            ]:
                return [Judged.from_stored(frame) for frame in stored.frames], ""
            if not (target and unedited):
                return [], f"The report has no values from {target_id} for the same inputs."
            trial = good.attempt.trial if good.attempt else replace(unedited, inputs=good.input_values())
            attempt = run_trial(target, trial)
            return attempt.frames, attempt.result.reason and f"On {target_id}: {attempt.result.reason}"

        self.background.start(
            "other", work, lambda found: self.good is good and self.other_finished.emit(target_id, *found)
        )
