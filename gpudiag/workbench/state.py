"""All that the workbench's widgets show, as one record that is replaced and never changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpudiag.checks.check import Case
from gpudiag.numerics import Array
from gpudiag.workbench.origin import Origin
from gpudiag.workbench.project import Project
from gpudiag.workbench.shown import Shown


@dataclass(frozen=True)
class State:
    project: Project
    case_id: str = ""
    target_id: str = ""
    case: Case | None = None  # None for a report's case that this machine does not have
    origin: Origin | None = None
    inputs: Mapping[str, Array] = field(default_factory=dict)  # in place of the case's own
    latest: Shown | None = None
    good: Shown | None = None  # the latest with an output
    outdated: bool = False  # something has changed since `latest`
    running: bool = False
    automatic: bool = True  # off for a stranger's shaders and after a lost device, until the user presses Run
    notice: str = ""

    @property
    def has_files(self) -> bool:
        return bool(self.case or self.project.mistake)

    @property
    def stale(self) -> bool:
        return bool(self.good) and (self.outdated or self.good is not self.latest)
