"""Paths, the systems that we build for, and what every step needs."""

import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Literal

from gpudiag import __version__

PACKAGING = Path(__file__).resolve().parent.parent
PROJECT = PACKAGING.parent
BUILD = PROJECT / "build" / "installers"
DIST = PROJECT / "dist"
PYTHON = "3.11"


@dataclass(frozen=True)
class System:
    name: str  # as conda-forge spells it
    family: Literal["linux", "windows", "macos"]
    label: str  # in file names
    wheel_tags: tuple[str, ...]
    conda: tuple[str, ...]  # each is installed without its dependencies
    wheels: tuple[str, ...] = ()  # beyond pyproject.toml's, or narrower
    licences_only: tuple[str, ...] = ()  # conda packages that are solved apart, lest they change the others

    @property
    def stem(self) -> str:
        return f"gpudiag-{__version__}-{self.label}"


_CPYTHON = (f"python={PYTHON}", "bzip2", "libexpat", "libffi", "liblzma", "libsqlite")
_XCB = ("xcb-util", "xcb-util-cursor", "xcb-util-image", "xcb-util-keysyms", "xcb-util-renderutil", "xcb-util-wm")

LINUX = System(
    "linux-64",
    "linux",
    "linux-x86_64",
    ("manylinux2014_x86_64", *(f"manylinux_2_{glibc}_x86_64" for glibc in range(34, 4, -1))),
    (*_CPYTHON, *_XCB, "glslang", "spirv-tools", "libstdcxx"),
    licences_only=("icu",),  # Qt's wheel carries ICU without its licence
)
WINDOWS = System(
    "win-64",
    "windows",
    "windows-x86_64",
    ("win_amd64",),
    (*_CPYTHON, "libzlib", "vc14_runtime"),
    # pip reads markers for the machine that it runs on, so click's colorama is named here. distlib has the launchers.
    # Later numpy and Qt need functions that Wine 8 lacks, and Wine is where this build is tested.
    ("colorama", "distlib", "numpy<2.1", "PySide6-Essentials<6.9"),
)
MACOS = {
    machine: System(name, "macos", f"macos-{machine}", (f"macosx_14_0_{machine}",), (*_CPYTHON, "libzlib"))
    for machine, name in (("arm64", "osx-arm64"), ("x86_64", "osx-64"))
}
SYSTEMS = (LINUX, WINDOWS, *MACOS.values())


def this_system() -> System:
    return {"win32": WINDOWS, "darwin": MACOS.get(platform.machine(), LINUX)}.get(sys.platform, LINUX)


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Returns standard output. A failure ends the build with the command's own words."""
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is needed and was not found. See docs/packaging.md.")
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\nended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def fresh(folder: Path) -> Path:
    remove([folder])
    folder.mkdir(parents=True)
    return folder


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def matching(folder: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def copy_into(folder: Path, source: Path, *patterns: str) -> None:
    """Follows links. Each pattern must match."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for path in matching(source, pattern) or sys.exit(f"Nothing matches {source / pattern}."):
            shutil.copy(path, folder)


def write(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)


def filled(template: str, **values: object) -> str:
    text = (PACKAGING / template).read_text(encoding="utf-8")
    return Template(text).substitute(values, version=__version__)


def kilobytes(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*")) // 1024
