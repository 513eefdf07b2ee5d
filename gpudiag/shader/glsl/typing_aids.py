"""What an editor needs to know of a line of GLSL that may be half typed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpudiag.shader.glsl.vocabulary import BUILT_INS, KEYWORDS, TYPES

_PIECE = re.compile(
    r"(?P<comment>//.*|/\*.*?\*/)|(?P<unclosed>/\*.*)|(?P<directive>^\s*#\s*\w+|\$\{?\w+\}?)|(?P<text>\"[^\"]*\")"
    r"|(?P<number>0[xX][0-9a-fA-F]+[uU]?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[a-zA-Z]*)|(?P<word>\w+)"
)
_KINDS = dict.fromkeys(KEYWORDS, "keyword") | dict.fromkeys(TYPES, "type") | dict.fromkeys(BUILT_INS, "built_in")
_NEVER_COMPILED = re.compile(r"\s*($|//|#\s*(when|otherwise|end|include|needs)\b)")
_ASSIGNED = re.compile(r"\s*=(?!=)\s*([^;]+);")


class Piece(NamedTuple):
    kind: str  # comment, unclosed, directive, text, number, keyword, type or built_in
    start: int
    end: int


def pieces(line: str, starts_in_comment: bool) -> Iterator[Piece]:
    opening = "/*" if starts_in_comment else ""
    for match in _PIECE.finditer(opening + line):
        if kind := _KINDS.get(match[0]) if match.lastgroup == "word" else match.lastgroup:
            yield Piece(kind, max(0, match.start() - len(opening)), match.end() - len(opening))


def is_never_compiled(line: str) -> bool:
    """A blank line, a comment, or a directive of ours."""
    return bool(_NEVER_COMPILED.match(line))


def completions(line_so_far: str) -> tuple[str, list[str]]:
    """The word that is being typed, and what it may become. Nothing for a whole word, or in a comment."""
    typed = re.split(r"\W", line_so_far[-60:])[-1]
    if typed in _KINDS or "//" in line_so_far:
        return typed, []
    return typed, sorted(word for word in _KINDS if word.startswith(typed))


def assigned_value(after_a_name: str) -> tuple[int, int] | None:
    """The span of the value, if the text goes on as `= value;`."""
    match = _ASSIGNED.match(after_a_name)
    return match.span(1) if match else None
