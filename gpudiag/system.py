"""What a report says of the machine, beyond what each target says of itself."""

import os
import platform
import re
import tomllib
from contextlib import suppress
from pathlib import PurePath, PureWindowsPath

from gpudiag.paths import RESOURCES

# A colon after one letter belongs to a drive.
_BETWEEN_PATHS = re.compile(r";|(?<!\b[A-Za-z]):|:(?![\\/])")
_LIBRARY_OR_MANIFEST = re.compile(r"[\w+.-]+\.(so[\d.]*|dll|dylib|json)", re.I)


def describe_system() -> dict[str, str]:
    """The operating system, and then each variable that alters a driver as `$NAME`."""
    name = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else platform.system()
    with suppress(OSError):  # only Linux has the file
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    kernel = platform.version() if platform.system() == "Windows" else platform.release()
    return {"os": name, "kernel": kernel, "machine": platform.machine(), **_variables()}


def relative_driver_folders() -> set[str]:
    """Those that the user has named in a variable which a driver reads, each with the folders above it."""
    values = (os.environ.get(name, "") for name in _known()["folders"])
    paths = (PurePath(path) for value in values for path in value.split(os.pathsep) if path)
    return {str(each) for path in paths if not path.anchor for each in (path, *path.parents) if len(each.parts) > 1}


def _known() -> dict[str, list[str]]:
    return tomllib.loads((RESOURCES / "driver_variables.toml").read_text(encoding="utf-8"))


def _variables() -> dict[str, str]:
    known, kept = _known(), {}
    for name in sorted(os.environ.keys() & {*known["settings"], *known["files"], *known["folders"]}):
        value = os.environ[name].encode(errors="replace").decode()
        if name in known["folders"]:
            value = "(set)"
        elif name in known["files"] or "/" in value or "\\" in value:
            value = _file_names(value)
        kept[f"${name}"] = value
    return kept


def _file_names(paths: str) -> str:
    """Anything but a library or a manifest may be a folder, and so a person's name."""
    names = (PureWindowsPath(path).name for path in _BETWEEN_PATHS.split(paths) if path)
    return ", ".join(name if _LIBRARY_OR_MANIFEST.fullmatch(name) else "(a path)" for name in names)
