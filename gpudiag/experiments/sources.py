"""What the user adds to a shader or an experiment from outside, as to a compiler: definitions and include folders."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from gpudiag.archive import size_text
from gpudiag.errors import BadInput
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES
from gpudiag.text import decode_text

_INCLUDED_SUFFIXES = (".glsl", ".glsli", ".glslh", ".comp", ".frag", ".vert", ".h", ".hpp", ".inc", ".inl")


@dataclass(frozen=True)
class Flags:
    defines: Mapping[str, str] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()
    preset: str = ""

    @property
    def folder_names(self) -> dict[str, Path]:
        """In an experiment and a report each has a number, since a real name may be private."""
        return {f"include-{number}": folder for number, folder in enumerate(self.folders, 1)}

    def included(self, path: str, home: Path | None = None) -> str | None:
        """A file in one of the folders, or else one that is found from `home`. None if there is none."""
        first, _, rest = path.partition("/")
        folder, name = (self.folder_names[first], rest) if first in self.folder_names else (home, path)
        if not folder or PurePosixPath(name).is_absolute() or ":" in name or not (file := folder / name).is_file():
            return None
        # What is included ends up in reports, so a stranger's shader must not reach just any file.
        if (
            not file.resolve().is_relative_to(folder.resolve())
            and file.resolve().suffix.lower() not in _INCLUDED_SUFFIXES
        ):
            return None
        return decode_text(read_file(file, MOST_SHADER_BYTES))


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
