"""The one reader of a stranger's .zip or folder. Nothing is ever extracted, and every size is checked before a read."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Self

from gpudiag.errors import BadInput
from gpudiag.text import decode_text

MOST_MEMBERS = 100_000
MOST_UNPACKED_BYTES = 2_000_000_000

_TOO_MANY = f"it has more than {MOST_MEMBERS:,} members, which is the limit"
_MOST_DIRECTORY_BYTES = 32_000_000
_MOST_DETACHED_BYTES = 64_000_000
_DIRECTORY_ENTRY = b"PK\x01\x02"
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


class Archive:
    """The files of a .zip or folder, by their paths from its root. Any thread may read.

    The root is the shallowest folder with a file that matches the glob `marker`, so that an archive that was unzipped
    and zipped again inside a folder still opens. Every method raises BadInput, with a message that names the file.
    """

    def __init__(self, path: Path, marker: str = "*", alone: bool = False) -> None:
        """With `alone`, a second such file is refused even below the root."""
        self.path = path
        self._file: _ZipSource | None = None
        self._zip: zipfile.ZipFile | None = None
        try:
            with self._explained():
                listed = self._folder_members() if path.is_dir() else self._zip_members()
            # macOS adds a shadow of every file to the archives that it makes.
            members = {name: member for name, member in listed.items() if "/._" not in f"/{name}"}
            self.root, self.marked = self._locate(members, marker, alone)
        except BadInput:
            self.close()
            raise
        self._members = {
            name.removeprefix(self.root): member for name, member in members.items() if name.startswith(self.root)
        }
        self._by_lower_case = {name.lower(): name for name in self._members}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    @property
    def names(self) -> list[str]:
        return sorted(self._members)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def detach(self) -> None:
        """Holds a small .zip in memory, so that it may be moved or overwritten while it is still being read."""
        if self._file and os.fstat(self._file.fileno()).st_size <= _MOST_DETACHED_BYTES:
            with self._explained():
                self._file.seek(0)
                self._zip = zipfile.ZipFile(io.BytesIO(self._file.read()))
            self.close()

    def size(self, name: str) -> int:
        member = self._member(name)
        with self._explained():
            return member.stat().st_size if isinstance(member, Path) else member.file_size

    def read(self, name: str, limit: int) -> bytes:
        """Refuses a member of more than `limit` bytes. Letter case and the kind of slash do not matter."""
        member, size = self._member(name), self.size(name)
        if size > limit:
            raise self._refusal(f"{name} is {size_text(size)}, and the limit is {size_text(limit)}")
        with self._explained():
            if isinstance(member, Path):
                return member.read_bytes()
            assert self._zip
            with self._zip.open(member) as stream:
                data = stream.read(size + 1)  # with no count, zipfile inflates a member that lies about its size
            if len(data) != size:
                raise zipfile.BadZipFile(f"{name} is cut short")
            return data

    def text(self, name: str, limit: int) -> str:
        return decode_text(self.read(name, limit))

    def _find(self, name: str) -> str | None:
        plain = _plain(name)
        return plain if plain in self._members else self._by_lower_case.get(plain.lower())

    def _member(self, name: str) -> Path | zipfile.ZipInfo:
        if _escapes(name):
            raise self._refusal(f"the path {name!r} leaves it")
        if (found := self._find(name)) is None:
            raise self._refusal(f"it has no file {name!r}")
        return self._members[found]

    def _refusal(self, reason: str) -> BadInput:
        return BadInput(f"Cannot read {self.path}: {reason}.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            raise self._refusal(problem.strerror or str(problem)) from None
        except _ZIP_DAMAGE as problem:
            raise self._refusal(f"it is truncated, corrupt or not a .zip file ({problem})") from None

    def _zip_members(self) -> Mapping[str, Path | zipfile.ZipInfo]:
        if self.path.exists() and not self.path.is_file():
            raise self._refusal("it is neither a file nor a folder")
        self._file = _ZipSource(io.FileIO(self.path))
        try:
            self._zip = zipfile.ZipFile(self._file)
        except _LongDirectory:
            raise self._refusal(_TOO_MANY) from None
        self._file.listed = True
        members = self._zip.infolist()
        for member in members:
            if _escapes(member.filename):
                raise self._refusal(f"the path {member.filename!r} leaves it")
            if member.flag_bits & 1:
                raise self._refusal("it is encrypted")
            # zipfile bounds only deflate's output.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self._refusal("it is compressed with another method than deflate; zip it again the usual way")
        self._check_total(sum(member.file_size for member in members))
        return {_plain(member.filename): member for member in members if not member.filename.endswith(("/", "\\"))}

    def _folder_members(self) -> Mapping[str, Path | zipfile.ZipInfo]:
        """Links that lead out of the folder, and devices and pipes, are not among them."""
        root, members, seen = self.path.resolve(), {}, 0
        for folder, folders, files in os.walk(root):
            folders[:] = (name for name in folders if not name.startswith("."))
            if (seen := seen + len(folders) + len(files)) > MOST_MEMBERS:
                raise self._refusal(_TOO_MANY)
            for file in (Path(folder, name) for name in files):
                if file.is_file() and (not file.is_symlink() or file.resolve().is_relative_to(root)):
                    members[file.relative_to(root).as_posix()] = file
        self._check_total(sum(file.stat().st_size for file in members.values()))
        return members

    def _check_total(self, size: int) -> None:
        if size > MOST_UNPACKED_BYTES:
            raise self._refusal(f"it unpacks to {size_text(size)}, and the limit is {size_text(MOST_UNPACKED_BYTES)}")

    def _locate(self, names: Iterable[str], marker: str, alone: bool) -> tuple[str, str]:
        """The root, with its final slash, and the name of the file there that matches."""
        marked = [name for name in names if fnmatchcase(name.rpartition("/")[2].lower(), marker)]
        if not marked:
            raise self._refusal(f"it has no {marker}")
        folder, slash, file = min(marked, key=lambda name: (name.count("/"), name)).rpartition("/")
        if beside := sorted(
            name for name in marked if name != folder + slash + file and (alone or not name.startswith(folder + slash))
        ):
            folders = f"{folder or 'its top'} and {beside[0].rpartition('/')[0]}"
            raise self._refusal(f"it holds more than one {file}, in {folders}. Unzip it, and name one folder")
        return folder + slash, file


class _LongDirectory(Exception):
    pass


class _ZipSource(io.BufferedReader):
    """zipfile takes the directory in one read and builds a record for each entry, however many: count them first."""

    listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        if self.listed:
            return super().read(size)
        data = super().read(min(size, _MOST_DIRECTORY_BYTES) if size else size)
        if len(data) >= _MOST_DIRECTORY_BYTES or data.count(_DIRECTORY_ENTRY) > MOST_MEMBERS:
            raise _LongDirectory
        return data


def size_text(size: int) -> str:
    unit, name = next(each for each in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB"), (0, "bytes")) if size >= each[0])
    return f"{size / (unit or 1):,.2f}".rstrip("0").rstrip(".") + f" {name}"


def _plain(name: str) -> str:
    name = name.replace("\\", "/")
    return PurePosixPath(name).as_posix() if "./" in name or "//" in name else name


def _escapes(name: str) -> bool:
    return bool(re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", name))
