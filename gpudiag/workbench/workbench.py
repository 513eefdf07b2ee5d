"""What the user can do in the workbench, as changes to its state. Slow work is handed to `Tasks`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from gpudiag.checks.check import Case
from gpudiag.errors import BadInput
from gpudiag.model.evidence import Frame
from gpudiag.model.ids import CaseId
from gpudiag.model.results import DEFAULT_SEED
from gpudiag.numerics import Array
from gpudiag.report.reproducers.replay import Replayed, replay
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.session import Run
from gpudiag.shader.edits import EditStore
from gpudiag.shader.library import Library
from gpudiag.targets.target import Target
from gpudiag.workbench.origin import Origin, Stored
from gpudiag.workbench.project import Project, experiment_project, shipped_project
from gpudiag.workbench.shown import Shown, run_live
from gpudiag.workbench.state import State
from gpudiag.workbench.watch import Watch

_Read = TypeVar("_Read")
_NO_TARGET = "No GPU target is open on this machine, so nothing can be run."
_ASK_FIRST = "An experiment's shaders run only when you ask. Read them, then press Run."


class Tasks(Protocol):
    """A task replaces any earlier one with its tag. `done` is called on the workbench's own thread."""

    def start(self, tag: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None: ...

    def drop(self, *tags: str) -> None: ...


@dataclass(frozen=True)
class Listener:
    chosen: Callable[[], object] = lambda: None  # another case, target or project
    state_changed: Callable[[], object] = lambda: None  # running, stale or the notice
    # `latest` is new; whether it is of another check than the one before.
    finished: Callable[[bool], object] = lambda fresh: None
    # Another target's id, its frames, and why it has none.
    other_finished: Callable[[str, Sequence[Frame], str], object] = lambda target, frames, problem: None


class Workbench:
    def __init__(self, targets: Callable[[], Mapping[str, Target]], tasks: Tasks, listener: Listener) -> None:
        self.targets, self._tasks, self._listener = targets, tasks, listener
        self.shipped = shipped_project()
        self.state = State(self.shipped)
        self.watch: Callable[[], Watch | None] = lambda: None
        self.timeout = 10.0
        self._stored_inputs: Mapping[str, Array] = {}  # those of a finding's minimal case
        self._fresh = True
        self._asked: set[tuple[Path | None, Library]] = set()  # experiments that the user has run
        self._experiments: dict[str, Project] = {}
        self._by_path: dict[Path | None, Project] = {}

    def _set(self, **fields: Any) -> None:
        self.state = replace(self.state, **fields)

    @property
    def target(self) -> Target | None:
        return self.targets().get(self.state.target_id)

    def stores(self) -> list[EditStore]:
        """Of every project that has been open, each in its latest state."""
        return [project.store for project in (self.shipped, *self._by_path.values())]

    def trial(self, case: Case) -> Trial:
        seed = self.state.origin.run.report.seed if self.state.origin else DEFAULT_SEED
        return Trial(case, seed, self.state.project.store.library, dict(self.state.inputs), self.timeout)

    def tell(self, notice: str) -> None:
        self._set(notice=notice)
        self._listener.state_changed()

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
        self._tasks.start("open", read, show)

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
        self._set(origin=origin)
        case_id = stored.case_id if stored else case_id
        project, case = self._experiments.get(CaseId.parse(case_id).check, self.shipped), None
        with suppress(BadInput):
            case = project.find(case_id)
        self._begin(project, case, case_id, target_id)
        target = self.targets().get(target_id)
        here = target and (not origin or target.info.renderer == origin.target.renderer)
        if stored:
            if stored.own_inputs:
                self._stored_inputs = stored.shown.input_values()
                self._set(inputs=self._stored_inputs)
            elif stored.kept_texels:
                kept = f"Only the worst {stored.kept_texels} texels were kept, packed together."
                self._set(notice=f"{kept} Run shows them all.")
            self._finish(stored.shown)
        elif case and here and self.state.automatic:
            self.run()
        else:
            self.tell(f"This run keeps no values for the case. {self._how_to_run()}")

    def _how_to_run(self) -> str:
        if not self.state.case:
            return "Its check is not part of this version of gpudiag; if it is an experiment's, open the experiment."
        return "Press Run to try it on this machine." if self.target else _NO_TARGET

    def open_experiment(self, path: Path, own: bool) -> None:
        """`own` is for one that the user has just made, which is run at once."""
        self._open(partial(experiment_project, path, self._opened_before(path)), partial(self._show_experiment, own))

    def _show_experiment(self, own: bool, project: Project) -> None:
        case = next(iter(project.cases), None)
        self._set(origin=None)
        self._remember(project)
        self._begin(project, case, case.id if case else "", self.state.target_id)
        if own:
            self.run()
        else:
            self.tell(project.problem or _ASK_FIRST)

    def files_changed(self, paths: Sequence[str]) -> None:
        if self.state.project.needs_reloading(paths):
            self.reload_experiment()
        else:
            self.changed()
            self._listener.chosen()  # there may be a new variant

    def follow_targets(self) -> None:
        """For when the open targets have changed."""
        if not self.target:
            self._set(target_id=self._target_for(self.state.project, ""))

    def _target_for(self, project: Project, wanted: str) -> str:
        targets = self.targets()
        suited = [name for name, each in targets.items() if each.info.api == "vulkan" or not project.needs_vulkan]
        ids = suited or list(targets)
        return wanted if wanted in ids else next(iter(ids), "")

    def stop(self) -> None:
        """Nothing more runs by itself."""
        self._set(automatic=False)
        self._tasks.drop()

    def reload_experiment(self) -> None:
        assert self.state.project.path
        self.touch()
        self._tasks.start(
            "reload", partial(experiment_project, self.state.project.path, self.state.project), self._reloaded
        )

    def _reloaded(self, project: Project) -> None:
        """With a mistake in it, the earlier case and its lanes stay up."""
        self._set(project=replace(self.state.project, mistake=project.mistake) if project.mistake else project)
        self._remember(self.state.project)
        self.tell(self.state.project.problem)
        if not project.mistake:
            case = project.cases[0]
            with suppress(BadInput):
                case = project.find(self.state.case_id)
            self._set(inputs={}, target_id=self._target_for(project, self.state.target_id))
            self._choose(case)

    def _begin(self, project: Project, case: Case | None, case_id: str, target_id: str) -> None:
        self._tasks.drop("open", "reload", "run", "other")
        target_id = self._target_for(project, target_id)
        automatic = not project.path or (project.path, project.store.base) in self._asked
        self.state = State(project, case_id, target_id, case, self.state.origin, automatic=automatic)
        self._fresh = True
        changed = project.store.reload()
        self._listener.chosen()
        self._listener.finished(True)
        self.tell(project.problem)
        if project.manifest in changed:
            self.reload_experiment()

    def choose_id(self, case_id: str) -> None:
        project = self._experiments.get(CaseId.parse(case_id).check, self.shipped)
        try:
            case = project.find(case_id)
        except BadInput as problem:
            self._listener.chosen()
            self.tell(str(problem))
            return
        if not self.state.case or case.check is not self.state.case.check:
            self._begin(project, case, case.id, self.state.target_id)
        self.choose(case)

    def choose(self, case: Case) -> None:
        """Changed inputs stay through a change of variant, but not of workload."""
        before, axes = self.state.case.choices if self.state.case else (), case.check.axes
        same_check = self.state.case and self.state.case.check is case.check
        if not same_check or any(axes[name].role == "workload" for name, _ in set(case.choices) - set(before)):
            self._set(inputs={})
        self._fresh = self._fresh or not same_check
        self._choose(case)

    def _choose(self, case: Case) -> None:
        self._set(case=case, case_id=case.id)
        self._listener.chosen()
        self.changed()

    def choose_target(self, target_id: str) -> None:
        self._set(target_id=target_id)
        self._listener.chosen()
        self.changed()

    def set_input(self, name: str, values: Array) -> None:
        if self.state.good and not self.state.good.attempt:  # a stored probe has only its worst texels, of every input
            self._set(inputs={**self.state.good.input_values(), **self.state.inputs})
        self._set(inputs={**self.state.inputs, name: values})
        self.changed()

    def reset_inputs(self) -> None:
        self._set(inputs={})
        self.changed()

    def touch(self) -> None:
        """The text is being changed, so a run that is under way is already out of date."""
        self._tasks.drop("run")
        if self.state.running or not self.state.outdated:
            self._set(running=False, outdated=True)
            self._listener.state_changed()

    def changed(self) -> None:
        self.touch()
        if self.state.automatic and self.state.case:
            self.run()
        elif self.state.case and not self.state.notice:
            self.tell(_ASK_FIRST)

    def run(self) -> None:
        target, origin = self.target, self.state.origin
        if self.state.project.mistake:  # it may have been mended in a file that is not being watched
            self._set(automatic=True)
            self.reload_experiment()
            return
        if not target:
            self.tell(_NO_TARGET)
            return
        key = origin.target.id if origin else "", self.state.case_id
        if not self.state.case and not (origin and key in origin.run.evidence):
            return
        self._set(automatic=True, running=True)
        self._asked.add((self.state.project.path, self.state.project.store.base))
        self.tell(self.state.project.problem)
        if self.state.case:
            self._tasks.start("run", partial(run_live, target, self.trial(self.state.case), self.watch()), self._finish)
        elif origin:
            self._tasks.start("run", lambda: list(replay(origin.run, [target], [key], self.timeout)), self._replayed)

    def _finish(self, shown: Shown) -> None:
        self._set(latest=shown, running=False, outdated=False)
        fresh, store = self._fresh, self.state.project.store
        known = set(store.paths()) if self.state.case and not shown.attempt else set()
        if edited := [path for path in shown.paths if path in known and store.is_edited(path)]:
            self._set(notice=f"These are the stored values. Press Run to try your saved edits to {', '.join(edited)}.")
        as_stored = not any(map(store.is_edited, shown.paths)) and (
            not self.state.inputs or self.state.inputs is self._stored_inputs
        )
        if self.state.origin and shown.attempt and as_stored:
            self._set(notice=self.state.origin.unreproduced(self.state.case_id, shown) or self.state.notice)
        if shown.has_output:
            self._set(good=shown)
            self._fresh = False
        if shown.attempt and shown.attempt.outcome and shown.attempt.outcome.status == "lost":
            self._set(automatic=False)
            self._set(
                notice="The GPU was reset, so edits are no longer run by themselves. Press Run when you are ready."
            )
        self._listener.finished(fresh)
        self._listener.state_changed()

    def _replayed(self, results: Sequence[Replayed]) -> None:
        self.failed(" ".join(f"The stored job on {each.target}: {each.status}. {each.detail}" for each in results))

    def failed(self, problem: str) -> None:
        self._set(running=False)
        self.tell(problem)

    def other_targets(self) -> list[str]:
        """Those that the shown values can be compared with."""
        if not self.state.good:
            return []
        own = self.state.good.info.id if self.state.good.info else ""
        ids = [*self.targets()] if self.state.case and self.state.automatic else []
        if self.state.origin and not self.state.good.attempt:
            ids += [target for target, case in self.state.origin.run.evidence if case == self.state.case_id]
        return [each for each in dict.fromkeys(ids) if each != own]

    def fetch_other(self, target_id: str) -> None:
        """The same case with the same inputs: run now or, failing that, from the report."""
        good, target, origin, case = self.state.good, self.targets().get(target_id), self.state.origin, self.state.case
        if not good:
            return
        key = target_id, self.state.case_id
        unedited = (
            replace(self.trial(case), library=self.state.project.store.base) if case and self.state.automatic else None
        )

        def work() -> tuple[Sequence[Frame], str]:
            stored = origin.run.evidence.get(key) if origin and not good.attempt else None
            inputs = [each.data for each in good.inputs]
            if stored and [each.data for each in stored.frames if each.role == "input"] == inputs:
                return stored.frames, ""
            if not (target and unedited):
                return [], f"The report has no values from {target_id} for the same inputs."
            trial = good.attempt.trial if good.attempt else replace(unedited, inputs=good.input_values())
            attempt = run_trial(target, trial)
            return attempt.frames, attempt.result.reason and f"On {target_id}: {attempt.result.reason}"

        def done(found: tuple[Sequence[Frame], str]) -> None:
            if self.state.good is good:
                self._listener.other_finished(target_id, *found)

        self._tasks.start("other", work, done)
