"""The workbench's state, which its widgets show and change: a case, a target, edits, and the latest run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from gpudiag.checks.check import Case
from gpudiag.errors import BadInput
from gpudiag.model.results import DEFAULT_SEED
from gpudiag.numerics import Array
from gpudiag.oracle.judge import Judged
from gpudiag.report.reproducers.replay import Replayed, replay
from gpudiag.running.trial import Trial, run_trial
from gpudiag.session import Run
from gpudiag.shader.edits import EditStore
from gpudiag.shader.library import Library
from gpudiag.targets.target import Target
from gpudiag.ui.background import Background
from gpudiag.workbench.origin import Origin, Stored
from gpudiag.workbench.project import Project, experiment_project, shipped_project
from gpudiag.workbench.shown import Snapshot, run_live
from gpudiag.workbench.watch import Watch

_Read = TypeVar("_Read")
_NO_TARGET = "No GPU target is open on this machine, so nothing can be run."
_ASK_FIRST = "An experiment's shaders run only when you ask. Read them, then press Run."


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
        self._stored_inputs: dict[str, Array] = {}  # those of a finding's minimal case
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
        self._asked: set[tuple[Path | None, Library]] = set()  # experiments that the user has run
        self._experiments: dict[str, Project] = {}
        self._by_path: dict[Path | None, Project] = {}
        self.background = Background(self)
        self.background.failed.connect(self._failed)

    @property
    def target(self) -> Target | None:
        return self.targets().get(self.target_id)

    @property
    def has_files(self) -> bool:
        return bool(self.case or self.project.mistake)

    @property
    def stale(self) -> bool:
        return bool(self.good) and (self.outdated or self.good is not self.latest)

    def stores(self) -> list[EditStore]:
        """Of every project that has been open, each in its latest state."""
        return [project.store for project in (self.shipped, *self._by_path.values())]

    def trial(self, case: Case) -> Trial:
        seed = self.origin.run.report.seed if self.origin else DEFAULT_SEED
        return Trial(case, seed, self.project.store.library, dict(self.inputs), self.timeout)

    def tell(self, notice: str) -> None:
        self.notice = notice
        self.state_changed.emit()

    def open_case(self, target_id: str, case_id: str, run: Run | None, experiment: Path | None) -> None:
        origin, earlier = Origin.of(run, target_id), self._opened_before(experiment)

        def read() -> tuple[Stored | None, Project | None]:
            project = None
            with suppress(BadInput):  # the stored values can be shown without it
                project = experiment_project(experiment, earlier) if experiment else None
            return origin.stored(case_id) if origin else None, project

        self._open(read, lambda found: self._show_case(target_id, case_id, origin, *found))

    def _open(self, read: Callable[[], _Read], show: Callable[[_Read], None]) -> None:
        self.tell("Opening…")
        self.background.start("open", read, show)

    def _opened_before(self, path: Path | None) -> Project | None:
        return self._by_path.get(path)

    def _remember(self, project: Project) -> None:
        self._by_path[project.path] = project
        if project.cases:
            self._experiments[project.cases[0].check.name] = project

    def _show_case(
        self, target_id: str, case_id: str, origin: Origin | None, stored: Stored | None, experiment: Project | None
    ) -> None:
        if experiment:
            self._remember(experiment)
        self.origin, case_id = origin, stored.case_id if stored else case_id
        project, case = self._experiments.get(case_id.partition(":")[0], self.shipped), None
        with suppress(BadInput):
            case = project.find(case_id)
        self._begin(project, case, case_id, target_id)
        target = self.targets().get(target_id)
        here = target and (not origin or target.info.renderer == origin.target.renderer)
        if stored:
            if stored.own_inputs:
                self.inputs = self._stored_inputs = stored.snapshot.input_values()
            elif stored.kept_texels:
                self.notice = (
                    f"Only the worst {stored.kept_texels} texels were kept, packed together. Run shows them all."
                )
            self._finish(stored.snapshot)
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
        self._open(partial(experiment_project, path, self._opened_before(path)), partial(self._show_experiment, own))

    def _show_experiment(self, own: bool, project: Project) -> None:
        case, self.origin = next(iter(project.cases), None), None
        self._remember(project)
        self._begin(project, case, case.id if case else "", self.target_id)
        if own:
            self.run()
        else:
            self.tell(project.problem or _ASK_FIRST)

    def reload_experiment(self) -> None:
        assert self.project.path
        self.touch()
        self.background.start("reload", partial(experiment_project, self.project.path, self.project), self._reloaded)

    def _reloaded(self, project: Project) -> None:
        """With a mistake in it, the earlier case and its lanes stay up."""
        self.project = replace(self.project, mistake=project.mistake) if project.mistake else project
        self._remember(self.project)
        self.tell(self.project.problem)
        if not project.mistake:
            case = project.cases[0]
            with suppress(BadInput):
                case = project.find(self.case_id)
            self.inputs = {}
            self._choose(case)

    def _begin(self, project: Project, case: Case | None, case_id: str, target_id: str) -> None:
        self.background.drop("open", "reload", "run", "other")
        self.project, self.case, self.case_id = project, case, case_id
        self.target_id = target_id if target_id in self.targets() else next(iter(self.targets()), "")
        self.inputs, self.latest, self.good, self.notice = {}, None, None, ""
        self.running, self.outdated, self._fresh = False, False, True
        self.automatic = not project.path or (project.path, project.store.base) in self._asked
        changed = project.store.reload()
        self.chosen.emit()
        self.finished.emit(True)
        self.tell(project.problem)
        if project.manifest in changed:
            self.reload_experiment()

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
        self.inputs = self.inputs | {name: values}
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
        if self.project.mistake:  # it may have been mended in a file that is not being watched
            self.automatic = True
            self.reload_experiment()
            return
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
        self._asked.add((self.project.path, self.project.store.base))
        self.tell(self.project.problem)

    def _finish(self, snapshot: Snapshot) -> None:
        self.latest, self.running = snapshot, False
        self.outdated, fresh, store = False, self._fresh, self.project.store
        known = set(store.paths()) if self.case and not snapshot.attempt else set()
        if edited := [path for path in snapshot.paths if path in known and store.is_edited(path)]:
            self.notice = f"These are the stored values. Press Run to try your saved edits to {', '.join(edited)}."
        as_stored = not any(map(store.is_edited, snapshot.paths)) and (
            not self.inputs or self.inputs is self._stored_inputs
        )
        if self.origin and snapshot.attempt and as_stored:
            self.notice = self.origin.unreproduced(self.case_id, snapshot) or self.notice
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
            inputs = [each.data for each in good.inputs]
            if stored and [each.data for each in stored.frames if each.role == "input"] == inputs:
                return [Judged.from_stored(frame) for frame in stored.frames], ""
            if not (target and unedited):
                return [], f"The report has no values from {target_id} for the same inputs."
            trial = good.attempt.trial if good.attempt else replace(unedited, inputs=good.input_values())
            attempt = run_trial(target, trial)
            return attempt.frames, attempt.result.reason and f"On {target_id}: {attempt.result.reason}"

        def done(found: tuple[list[Judged], str]) -> None:
            if self.good is good:
                self.other_finished.emit(target_id, *found)

        self.background.start("other", work, done)
