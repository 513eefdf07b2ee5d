"""What a back end and a target have to do."""

from typing import Protocol, runtime_checkable

from gpudiag.model.job import Job, Outcome
from gpudiag.model.target import TargetInfo


class Backend(Protocol):
    """A driver in this process. It is opened, runs jobs one at a time, and ends with its process."""

    info: TargetInfo

    def run(self, job: Job) -> Outcome: ...


class Target(Protocol):
    """A driver at a safe distance: `run` returns, whatever the driver does.

    Any thread may call it. Jobs in different slots (0 to `slots` - 1) run side by side, and each slot keeps its own
    compiled programs.
    """

    info: TargetInfo
    slots: int

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome: ...

    def close(self) -> None: ...


@runtime_checkable
class ShowsProgress(Protocol):
    """A target that the user can see, as the browser's tab."""

    def show_progress(self, done: int, total: int) -> None: ...
