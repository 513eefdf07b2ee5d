"""What the user adds to a shader or an experiment from outside, as to a compiler: definitions and include folders."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from gpudiag.archive import size_text
from gpudiag.errors import BadInput
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES, include_paths, included_names
from gpudiag.text import decode_text

HEADER_SUFFIXES = (".h", ".hpp", ".inc", ".inl")
_INCLUDED_SUFFIXES = (".glsl", ".glsli", ".glslh", ".comp", ".frag", ".vert", *HEADER_SUFFIXES)


@dataclass(frozen=True)
class Flags:
    defines: Mapping[str, str] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()
    preset: str = ""

    @property
    def folder_names(self) -> dict[str, Path]:
        """In an experiment and a report each has a number, since a real name may be private."""
        return {f"include-{number}": folder for number, folder in enumerate(self.folders, 1)}


class OnDisk:
    """Included files, by their paths in an experiment: in an include folder, or beside a file that was read before."""

    def __init__(self, flags: Flags) -> None:
        self._folders = flags.folder_names
        self._beside: dict[str, Path] = {}

    def read(self, path: str) -> str | None:
        """None if there is no such file. Raises BadInput."""
        first, _, rest = path.partition("/")
        file = self._beside.get(path) or (self._folders[first] / rest if first in self._folders else None)
        return self.take(path, file) if file and _may_be_included(file) else None

    def take(self, path: str, file: Path) -> str:
        text = decode_text(read_file(file, MOST_SHADER_BYTES))
        for name in included_names(path, text):
            if PureWindowsPath(name).anchor or not _may_be_included(near := file.parent / name.replace("\\", "/")):
                continue
            if not self._beside.setdefault(include_paths(name, path, ())[0], near).samefile(near):
                raise BadInput(
                    f"{file} includes {name}, and so does a file elsewhere. Give one of the two another name."
                )
        return text


def _may_be_included(file: Path) -> bool:
    """What is included ends up in reports, so a stranger's shader must not reach just any file."""
    with suppress(OSError, ValueError):
        return file.is_file() and file.resolve().suffix.lower() in _INCLUDED_SUFFIXES
    return False


def read_file(file: Path, limit: int) -> bytes:
    """Raises BadInput."""
    try:
        if not file.is_file():
            raise BadInput(f"Cannot read {file}: there is no such file.")
        if file.stat().st_size > limit:
            raise BadInput(f"Cannot read {file}: the limit for a shader is {size_text(limit)}.")
        return file.read_bytes()
    except OSError as problem:
        raise BadInput(f"Cannot read {file}: {problem.strerror}.") from None
