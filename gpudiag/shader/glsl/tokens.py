"""GLSL's comments and tokens."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*(?:.*?\*/|.*)", re.DOTALL)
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
    """Every line keeps its number."""
    return with_comments(source, lambda comment: " " + "\n" * comment.count("\n"))


@lru_cache(8192)
def tokens_of(text: str, line: int = 0) -> tuple[Token, ...]:
    """Of one line that has no comment."""
    return tuple(Token(match[0], line, *match.span()) for match in _TOKEN.finditer(text))
