"""GLSL's comments and tokens."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*(?:.*?\*/|.*)", re.DOTALL)
# From GLSL 4.20 and ES 3.00 a backslash continues a comment; but not a letter's second byte, which shows as \xNN\.
_CONTINUING_VERSION = re.compile(r"^[ \t]*#[ \t]*version[ \t]+(4[2-9]0|3[0-2]0)\b", re.MULTILINE)
_CONTINUED_COMMENT = re.compile(r"//(?:(?<!\\x[89a-f][0-9a-f])\\\r?\n|[^\n])*+|/\*(?:.*?\*/|.*)", re.DOTALL)
_BREAK = "\0"  # stands for a line break inside a comment
_TOKEN = re.compile(
    r"""[A-Za-z_]\w* | 0[xX]\w+ | \.?\d(?:[eE][-+]|[\w.])* | "[^"]*"
    | <<=? | >>=? | \+\+ | -- | && | \|\| | \^\^ | \#\# | [-+*/%&|^<>=!]= | \S""",
    re.ASCII | re.VERBOSE,
)


class Token(NamedTuple):
    """One that a macro gave has the place of that macro's use."""

    text: str
    line: int  # from 0
    start: int
    end: int


def with_comments(source: str, change: Callable[[str], str]) -> str:
    comments = _CONTINUED_COMMENT if _CONTINUING_VERSION.search(source) else _COMMENT
    return comments.sub(lambda comment: change(comment[0]), source)


def without_comments(source: str) -> str:
    """Every line keeps its number, except that a directive with a comment of several lines in it stays in one piece."""
    marked = with_comments(source.replace(_BREAK, " "), lambda comment: " " + _BREAK * comment.count("\n"))
    lines, put_off, continues = [], 0, False
    for line in marked.split("\n"):
        before, mark, rest = ("", "", line) if continues else line.partition("#")
        is_directive = continues or (mark and not before.strip(f" \t{_BREAK}"))
        continues = bool(is_directive) and rest.rstrip().endswith("\\")
        if is_directive:
            line, put_off = before + mark + rest.replace(_BREAK, ""), put_off + rest.count(_BREAK)
        lines.append(line if continues else line + _BREAK * put_off)
        put_off *= continues
    return "\n".join(lines).replace(_BREAK, "\n")


@lru_cache(8192)
def tokens_of(text: str, line: int = 0) -> tuple[Token, ...]:
    """Of one line that has no comment."""
    return tuple(Token(match[0], line, *match.span()) for match in _TOKEN.finditer(text))
