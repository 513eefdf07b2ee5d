"""What the user adds to a shader or an experiment from outside, as to a compiler: definitions and include folders."""

import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from gpudiag.archive import size_text
from gpudiag.errors import BadInput
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES, include_paths, included_names
from gpudiag.text import decode_text

HEADER_SUFFIXES = (".h", ".hpp", ".inc", ".inl")
_INCLUDED_SUFFIXES = (".glsl", ".glsli", ".glslh", ".comp", ".frag", ".vert", ".glslinc", ".fsh", *HEADER_SUFFIXES)
_DEEPEST = 8
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Flags:
    defines: Mapping[str, str] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()
    preset: str = ""
    depth: int = 0  # how far an include may climb from a folder and still be in that folder's own tree

    @property
    def folder_names(self) -> dict[str, Path]:
        """In an experiment and a report each has a number, since a real name may be private."""
        return {f"include-{number}" + "/in" * self.depth: folder for number, folder in enumerate(self.folders, 1)}


class _TooShallow(Exception):
    """An include climbs out of an include folder's tree, where it could be taken for another file."""


def with_enough_depth(flags: Flags, read: Callable[[Flags], _Result]) -> _Result:
    """`read` gets its included files through OnDisk."""
    for depth in range(_DEEPEST + 1):
        with suppress(_TooShallow):
            return read(replace(flags, depth=depth))
    raise BadInput(f"An #include may climb at most {_DEEPEST} folders from an include folder.")


class OnDisk:
    """Included files, by their paths in an experiment: in an include folder, or else found from `home`."""

    def __init__(self, flags: Flags, home: Path | None = None) -> None:
        self._folders, self._home = flags.folder_names, home
        self.passed_over: list[str] = []  # files that are there, and whose suffix is not a shader's

    def read(self, path: str) -> str | None:
        """None if there is no such file. Raises BadInput."""
        tree = next((name for name in self._folders if _top(name) == _top(path)), "")
        folder = self._folders.get(tree, self._home)
        if not folder or PureWindowsPath(path).anchor:
            return None
        file = folder / (posixpath.relpath(f"/{path}", f"/{tree}") if tree else path)
        with suppress(OSError, ValueError):
            # What is included ends up in reports, so a stranger's shader must not reach just any file.
            if file.is_file() and file.resolve().suffix.lower() in _INCLUDED_SUFFIXES:
                return self.checked(path, decode_text(read_file(file, MOST_SHADER_BYTES)))
            self.passed_over += [file.name] if file.is_file() else []
        return None

    def checked(self, path: str, text: str) -> str:
        """The same text, if all that it includes stays in the tree that it is looked for in."""
        starts = [posixpath.dirname(path), *self._folders]
        trees = set(map(_top, self._folders))
        for name in (each for each in included_names(path, text) if ".." in each):
            places = zip(starts, include_paths(name, path, list(self._folders)), strict=True)
            if any(_top(start) in trees and _top(found) != _top(start) for start, found in places):
                raise _TooShallow
        return text


def _top(path: str) -> str:
    return path.partition("/")[0]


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
