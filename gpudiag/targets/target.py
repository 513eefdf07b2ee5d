"""What the rest of the program knows of a target."""

from typing import Literal, Protocol, runtime_checkable

from msgspec import Struct

from gpudiag.targets.job import Job, Outcome

Api = Literal["gl", "gles", "vulkan", "webgl", "window"]
Language = Literal["desktop", "es", "vulkan"]

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "gdi generic")


class Dialect(Struct, frozen=True):
    """The GLSL that a target compiles."""

    language: Language
    version: int
    # What a shader may ask for with `#needs`, each with the extensions that it has to enable.
    features: tuple[tuple[str, tuple[str, ...]], ...]

    def has(self, feature: str) -> bool:
        return any(name == feature for name, _ in self.features)


class TargetInfo(Struct, frozen=True, kw_only=True):
    id: str
    api: Api
    renderer: str
    vendor: str
    driver: str  # the API's version string, with the driver's own version
    software: bool
    dialect: Dialect
    devices: int = 1  # how many GPUs this API lists
    limits: dict[str, int] = {}
    extensions: tuple[str, ...] = ()
    details: dict[str, str] = {}  # PCI ids, browser, layers, advertised precision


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


def target_id(api: str, device: int) -> str:
    return f"{api}:{device}" if device else api


def is_software(renderer: str) -> bool:
    return any(name in renderer.lower() for name in _SOFTWARE_RENDERERS)
