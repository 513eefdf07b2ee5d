"""experiment.toml: its tables as records, and errors that name the file, line and key."""

import bisect
import difflib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from gpudiag.errors import BadInput
from gpudiag.model.job import Stage

MANIFEST = "experiment.toml"
TO_GIVE = "?"  # in place of a uniform's value that gpudiag could not guess

Key = tuple[str | int, ...]
_Record = TypeVar("_Record")
_Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}\Z")]
_Word = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,64}\Z")]
_Line = Annotated[str, Meta(pattern=r"^[^\r\n]*\Z", max_length=4000)]
_Margin = Annotated[float, Meta(ge=0, le=1e300)]
_Groups = Annotated[int, Meta(ge=1, le=65535)]
_STATEMENT = re.compile(r"""^[ \t]*+(?:\[\[?[ \t]*[A-Za-z_"'][^\n,]*\]|[\w"'.\- \t]+=)""", re.M)
# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""")
_MOST_PARSES = 40


class BuildTable(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What the compiler is given. A pass's own adds to that of the top level."""

    defines: Annotated[dict[_Name, _Line | bool | int | float], Meta(max_length=256)] = {}
    include: Annotated[tuple[str, ...], Meta(max_length=32)] = ()
    preset: str = ""


class Manifest(BuildTable, frozen=True, kw_only=True):
    tensors: Annotated[dict[str, Any], Meta(min_length=1, max_length=64)]
    passes: Annotated[list[Any], Meta(min_length=1, max_length=64)]
    name: _Word = ""
    title: Annotated[str, Meta(max_length=200)] = ""
    description: Annotated[str, Meta(max_length=4000)] = ""
    variants: Annotated[dict[_Name, Annotated[list[_Word], Meta(min_length=1, max_length=16)]], Meta(max_length=8)] = {}


class TensorTable(Struct, frozen=True):
    """Its other keys are the layout's own fields."""

    shape: Annotated[tuple[Annotated[int, Meta(ge=1)], ...], Meta(max_length=6)]
    layout: str = "dense"
    values: Any = None
    zero_padding: bool = False
    format: str = ""


class Seeded(Struct, frozen=True, forbid_unknown_fields=True):
    uniform: tuple[Annotated[float, Meta(ge=-3e38, le=3e38)], Annotated[float, Meta(ge=-3e38, le=3e38)]]
    seed: Annotated[int, Meta(ge=0)] | None = None


class PassTable(BuildTable, frozen=True, kw_only=True):
    shader: str
    output: str | Annotated[list[str], Meta(min_length=1, max_length=16)]
    entry: str = ""
    title: Annotated[str, Meta(max_length=200)] = ""
    stage: Stage | None = None
    groups: tuple[_Groups, _Groups, _Groups] | None = None
    workgroup: tuple[_Groups, _Groups, _Groups] | None = None
    uniforms: Annotated[dict[str, Any], Meta(max_length=256)] = {}
    constants: dict[_Name, Annotated[str, Meta(max_length=4000)] | int | float] = {}
    bind: dict[str, str] = {}
    specialization: tuple[Annotated[int, Meta(ge=-(2**31), lt=2**32)] | float, ...] | dict[str, bool | int | float] = ()
    float_controls: tuple[Annotated[str, Meta(pattern=r"^[A-Za-z]+:(16|32|64)\Z")], ...] = ()
    expected: Any = None

    @property
    def outputs(self) -> list[str]:
        return [self.output] if isinstance(self.output, str) else self.output

    @property
    def path(self) -> str:
        return plain_path(self.shader)


class ExpectedTable(Struct, frozen=True, forbid_unknown_fields=True):
    values: Any = None
    absolute: _Margin = 0.0
    relative: _Margin = 0.0
    ulps: _Margin = 0.0
    low: Any = None
    high: Any = None


def is_to_give(value: object) -> bool:
    return TO_GIVE in value if isinstance(value, list) else value == TO_GIVE


def plain_path(written: str) -> str:
    return PurePosixPath(written.replace("\\", "/")).as_posix()


@dataclass(frozen=True)
class Document:
    name: str
    text: str

    def manifest(self) -> Manifest:
        if long_key := _LONG_KEY.search(self.text):
            raise BadInput(f"{self.name}:{self._line_at(long_key.start())}: a dotted key may have 16 parts.")
        try:
            return self.record(tomllib.loads(self.text), Manifest, ())
        except ValueError as problem:
            line = re.search(r"at line (\d+)", str(problem))
            raise BadInput(f"{self.name}:{line[1] if line else self.text.count(chr(10))}: {problem}") from None
        except RecursionError:
            raise BadInput(f"{self.name}: lists or tables are nested too deeply.") from None

    def record(self, table: object, kind: type[_Record], key: Key) -> _Record:
        try:
            return msgspec.convert(table, kind)
        except msgspec.ValidationError as problem:
            message, _, place = str(problem).partition(" - at ")
            path = re.findall(r"\.(\w+)|\[(\d+)\]", place.partition("[...]")[0])
            key = (*key, *(name or int(index) for name, index in path))
            if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", message, re.DOTALL):
                known = getattr(kind, "__struct_fields__", ())
                raise self.unknown((*key, unknown[1]), "key", unknown[1], known) from None
            plain = message.replace("Object missing required field", "missing the key").replace("object", "table")
            raise self.mistake(key, plain[0].lower() + plain[1:]) from None

    def unknown(self, key: Key, what: str, given: str, known: Iterable[str]) -> BadInput:
        names = list(known)
        close = difflib.get_close_matches(given[:100].lower(), names, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(names[:20]) or 'none'}."
        return self.mistake(key, f"there is no {what} {given[:100]!r}; {hint}")

    def mistake(self, key: Key, problem: str) -> BadInput:
        dotted = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
        sentence = problem if problem.endswith((".", "?")) else f"{problem}."
        return BadInput(f"{self.name}:{self._line(key)}: {f'{dotted}: ' if key else ''}{sentence}")

    def _line(self, key: Key) -> int:
        """TOML parsers keep no positions, so this finds the shortest run of statements that defines the key."""
        starts = [match.start() for match in _STATEMENT.finditer(self.text)]
        ends = [*starts[1:], len(self.text)]
        parses = iter(range(_MOST_PARSES))

        def defines(last: int) -> bool:
            # What looks like a statement may lie inside a string or list, so that the text before it does not parse.
            for end, _ in zip(ends[last:], parses, strict=False):
                try:
                    return _holds(tomllib.loads(self.text[:end]), key)
                except tomllib.TOMLDecodeError:
                    continue
            return True

        found = bisect.bisect_left(range(len(starts)), True, key=defines)
        if found < len(starts):
            return self._line_at(starts[found])
        return self._line(key[:-1]) if key else 1

    def _line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1


def _holds(value: Any, key: Key) -> bool:
    try:
        for part in key:
            value = value[part]
    except (LookupError, TypeError):
        return False
    return True
