"""Shader files by their path under shaders/, with edits laid over the shipped ones."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from gpudiag.model.results import Location
from gpudiag.paths import SHADERS

_VARIANT = re.compile(r"snippets/(?P<snippet>\w+)/(?P<variant>[\w.-]+)\.glsl", re.ASCII)


def variant_of(path: str) -> tuple[str, str] | None:
    """The snippet and the variant that a file holds."""
    match = _VARIANT.fullmatch(path)
    return (match["snippet"], match["variant"]) if match else None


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

    def location(self, path: str, line: int) -> Location:
        texts = self.files().get(path, "").split("\n")[line - 1 : line]
        return Location(path, line, "".join(texts).strip()[:300])

    def variants(self, snippet: str) -> list[str]:
        folder = f"snippets/{snippet}"
        return sorted(PurePosixPath(path).stem for path in self.files() if path.rpartition("/")[0] == folder)


SHIPPED = Library()
