"""GLSL's comments and tokens."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

# A backslash continues a comment, unless it is the second byte of a letter in GBK or Shift-JIS, shown as \xNN\.
_COMMENT = re.compile(r"//(?:(?<!\\x[89a-f][0-9a-f])\\\r?\n|[^\n])*+|/\*(?:.*?\*/|.*)", re.DOTALL)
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
    return _COMMENT.sub(lambda comment: change(comment[0]), source)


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
