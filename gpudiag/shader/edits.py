"""The user's edits, as ordinary files that any editor can change. The shipped shaders are never written to."""

import re
from collections.abc import Mapping
from pathlib import Path

from gpudiag.errors import BadInput
from gpudiag.paths import user_folder
from gpudiag.saving import save
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES
from gpudiag.shader.library import SHIPPED, Library, shipped_files, variant_of
from gpudiag.text import decode_text, encode_like


class EditStore:
    """Texts by their path in a Library. An edit is kept in memory even when it cannot be saved."""

    def __init__(self, folder: Path, base: Library = SHIPPED, own_files: Mapping[str, Path] | None = None) -> None:
        """Edits to `base` go under `folder`, except to `own_files`, which are changed in place."""
        self.folder, self.base = folder, base
        self._own_files = own_files or {}
        self._on_disk: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self.unsaved: set[str] = set()  # paths whose edit is only in memory
        self.unreadable: dict[str, str] = {}  # path: why the last reload left its file out

    @property
    def library(self) -> Library:
        return self.base.edited(self._texts)

    def paths(self) -> list[str]:
        """Those that can be edited: the preamble and the vertex shader belong to no check."""
        return sorted(path for path in {*self.base.files(), *self._texts} if "/" in path or path not in shipped_files())

    def original(self, path: str) -> str | None:
        """None for the user's own variant."""
        return self.base.files().get(path)

    def text(self, path: str) -> str:
        return self._texts.get(path, self.original(path) or "")

    def is_edited(self, path: str) -> bool:
        return self.text(path) != self.original(path)

    def owns(self, path: str) -> bool:
        return path in self._own_files

    def file(self, path: str) -> Path:
        return self._own_files.get(path, self.folder / path)

    def saved_files(self) -> list[Path]:
        return [self.file(path) for path in {*self._on_disk, *self._own_files, *self.unreadable}]

    def write(self, path: str, text: str) -> None:
        """Raises BadInput."""
        self._texts[path] = text
        self.unsaved.add(path)
        if len(text.encode()) > MOST_SHADER_BYTES:
            raise BadInput(f"{path} was not saved: a shader may be at most 1 MB.")
        self._keep_unreadable(path)
        try:
            self.file(path).parent.mkdir(parents=True, exist_ok=True)
            before = self.file(path).read_bytes() if self.file(path).is_file() else b""
        except OSError as problem:
            raise BadInput(f"Cannot write {self.file(path)}: {problem.strerror}.") from None
        save(self.file(path), encode_like(text, before))
        self._on_disk[path] = text
        self.unsaved.remove(path)

    def adopt_unsaved(self, earlier: "EditStore") -> None:
        self._texts |= {path: earlier.text(path) for path in earlier.unsaved}
        self.unsaved |= earlier.unsaved

    def change(self, path: str, text: str) -> None:
        """As `write`, but a copy of the original is not kept: it would hide a later version's."""
        if text == self.original(path):
            self.revert(path)
        else:
            self.write(path, text)

    def revert(self, path: str) -> None:
        """Deletes the user's own variant."""
        if path in self._own_files:
            self.write(path, self.original(path) or "")
            return
        self._keep_unreadable(path)
        try:
            self.file(path).unlink(missing_ok=True)
        except OSError as problem:
            raise BadInput(f"Cannot remove {self.file(path)}: {problem.strerror}.") from None
        self._texts.pop(path, None)
        self._on_disk.pop(path, None)
        self.unsaved.discard(path)

    def _keep_unreadable(self, path: str) -> None:
        """Its text was never shown, so replacing it would lose what the user wrote elsewhere."""
        if path in self.unreadable:
            raise BadInput(f"{self.unreadable[path]} Your edit here is not saved over it.")

    def add_variant(self, path: str, name: str) -> str:
        """Moves a variant's edits to a new one beside it, and returns that one's path."""
        variant = variant_of(path)
        if not variant:
            raise BadInput(f"{path} is not a variant of a snippet.")
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
            raise BadInput("A variant's name is a small letter, then small letters, digits or underscores.")
        new = f"snippets/{variant[0]}/{name}.glsl"
        if new in self.paths():
            raise BadInput(f"{variant[0]} already has a variant named {name}.")
        self.write(new, self.text(path))
        if self.original(path) is not None:
            self.revert(path)
        return new

    def reload(self) -> list[str]:
        """The paths that something else has changed on disk."""
        found = (file.relative_to(self.folder).as_posix() for file in self.folder.glob("snippets/*/*.glsl"))
        changed, self.unreadable = [], {}
        for path in sorted({*filter(variant_of, found), *self.paths()}):
            try:
                text = _read(self.file(path))
            except BadInput as problem:
                self.unreadable[path] = str(problem)
                continue
            if text == self._on_disk.get(path) or path in self.unsaved:
                continue
            before = self.text(path)
            if text is None:
                del self._on_disk[path], self._texts[path]
            else:
                self._on_disk[path] = self._texts[path] = text
            if self.text(path) != before:
                changed.append(path)
        return changed


def _read(file: Path) -> str | None:
    try:
        if file.stat().st_size > MOST_SHADER_BYTES:
            raise BadInput(f"{file} is too large: a shader may be at most 1 MB.")
        return decode_text(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        raise BadInput(f"Cannot read {file}: {problem.strerror}.") from None


def edits_folder() -> Path:
    return user_folder("data") / "edits"


def load_edits() -> Library:
    """Raises BadInput."""
    store = EditStore(edits_folder())
    store.reload()
    if store.unreadable:
        raise BadInput(" ".join(store.unreadable.values()))
    return store.library
