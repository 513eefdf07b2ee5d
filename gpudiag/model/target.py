"""What a target says of itself."""

from typing import Literal

from msgspec import Struct

Api = Literal["gl", "gles", "vulkan", "webgl", "webgpu", "wgpu", "window"]
Language = Literal["desktop", "es", "vulkan", "wgsl"]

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
    capabilities: tuple[str, ...] = ()  # SPIR-V's, and the cooperative matrices, that a module may declare
    details: dict[str, str] = {}  # PCI ids, browser, layers, advertised precision


def target_id(api: str, device: int) -> str:
    return f"{api}:{device}" if device else api


def is_software(renderer: str) -> bool:
    return any(name in renderer.lower() for name in _SOFTWARE_RENDERERS)
