"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpudiag.errors import BadInput


def save(path: Path, data: bytes) -> None:
    """An older file stays as it was until the new one is complete on disk. Raises BadInput."""
    with _draft_of(path) as draft:
        if _is_stream(path):
            path.write_bytes(data)
            return
        with draft.open("xb") as file:
            with suppress(OSError):  # there may be no older file, and some file systems have no modes
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path.resolve())


def check_writable(path: Path) -> None:
    """Raises what `save` would, and leaves nothing behind."""
    with _draft_of(path) as draft:
        if not _is_stream(path):
            draft.touch(exist_ok=False)


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.resolve().parent / f".gpudiag-{secrets.token_hex(4)}.part"
    try:
        if path.is_dir():
            raise BadInput(f"Cannot write {path}: it is a folder.")
        if path.is_file() and not os.access(path, os.W_OK):
            raise BadInput(f"Cannot write {path}: it is read-only.")
        yield draft
    except FileNotFoundError:
        raise BadInput(f"Cannot write {path}: the folder {path.parent} does not exist, or takes no files.") from None
    except OSError as problem:
        raise BadInput(f"Cannot write {path}: {problem.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
