"""Where shipped and per-user files live."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).parent
# A wheel carries the data folders inside the package; a checkout has them beside it.
_DATA = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

SHADERS = _DATA / "shaders"
RESOURCES = _DATA / "resources"
# Homebrew's on Apple silicon and on Intel, and MacPorts'. An app started from the Finder searches none of them itself.
MACOS_PREFIXES = ("/opt/homebrew", "/usr/local", "/opt/local")


def user_folder(kind: Literal["cache", "data", "log", "state"]) -> Path:
    """For an account with no home it is one that cannot be made, which every writer has to bear anyway."""
    with suppress(RuntimeError):
        folder: Path = getattr(PlatformDirs("gpudiag", appauthor=False), f"user_{kind}_path")
        if folder.is_absolute():
            return folder
    return Path(__file__, "no home folder")


def macos_library_path(given: str) -> str:
    """For DYLD_FALLBACK_LIBRARY_PATH, which ctypes reads again at each search."""
    return ":".join(filter(None, [given, *(f"{prefix}/lib" for prefix in MACOS_PREFIXES), "/usr/lib"]))
