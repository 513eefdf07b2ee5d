"""Shader files by their path under shaders/, with edits laid over the shipped ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from gpudiag.paths import SHADERS


@cache
def shipped_files() -> dict[str, str]:
    files = (path for path in sorted(SHADERS.rglob("*.*")))
    return {path.relative_to(SHADERS).as_posix(): path.read_text(encoding="utf-8") for path in files}


@dataclass(frozen=True)
class Library:
    """Immutable, so that a run keeps the text that it started with."""

    edits: frozenset[tuple[str, str]] = frozenset()

    def edited(self, files: Mapping[str, str]) -> "Library":
        merged = dict(self.edits) | dict(files)
        return Library(frozenset(item for item in merged.items() if item[1] != shipped_files().get(item[0])))

    def files(self) -> Mapping[str, str]:
        return shipped_files() | dict(self.edits) if self.edits else shipped_files()

    def variants(self, snippet: str) -> list[str]:
        folder = f"snippets/{snippet}"
        return sorted(PurePosixPath(path).stem for path in self.files() if path.rpartition("/")[0] == folder)


SHIPPED = Library()
