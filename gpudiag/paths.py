"""Where shipped and per-user files live."""

from pathlib import Path

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).parent
# A wheel carries the data folders inside the package; a checkout has them beside it.
_DATA = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

SHADERS = _DATA / "shaders"
RESOURCES = _DATA / "resources"
USER = PlatformDirs("gpudiag", appauthor=False)
