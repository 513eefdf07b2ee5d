"""Our own directives, resolved before any driver sees the text.

#include "nan_test"      snippets/nan_test/<chosen variant>.glsl, or else snippets/nan_test.glsl; once a shader
#when a=x|y b!=z         keeps what follows if every condition holds, up to #otherwise or #end
#needs pack16            skips the case on a target without this feature, and enables its extensions
$name or ${name}         an axis's choice, or a constant of the step
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gpudiag.errors import BadInput

MOST_SHADER_BYTES = 1_000_000

_COMMENT = re.compile(r"//[^\n]*|/\*(?:.*?\*/|.*)", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(include|when|otherwise|end|needs)\b(.*)")
_NAME = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_CONDITION = re.compile(r"(\w+)(!?=)(\S+)")


class Line(NamedTuple):
    text: str
    path: str
    number: int


class ShaderError(BadInput):
    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.path, self.line, self.problem = path, line, problem


@lru_cache(256)
def _parsed(path: str, source: str) -> list[tuple[Line, str, str]]:
    """Each line that is more than a comment, with its directive and that one's argument, if it is one of ours."""
    if len(source.encode()) > MOST_SHADER_BYTES:
        raise ShaderError(path, 1, "a shader may be at most 1 MB")
    bare = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)
    lines = (Line(text.rstrip(), path, number) for number, text in enumerate(bare.split("\n"), 1) if text.strip())
    matched = ((line, _DIRECTIVE.fullmatch(line.text)) for line in lines)
    return [(line, ours[1], ours[2].strip()) if ours else (line, "", "") for line, ours in matched]


@dataclass
class Expansion:
    files: Mapping[str, str]
    choices: Mapping[str, str]
    lines: list[Line] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    consulted: set[str] = field(default_factory=set)  # no other choice can change the result
    _inserted: int = 0  # characters put in place of $names

    def expand(self, path: str) -> None:
        if path in self.paths:
            return
        self.paths.append(path)
        open_blocks: list[tuple[bool, Line]] = []
        for line, word, argument in _parsed(path, self.files[path]):
            active = not open_blocks or open_blocks[-1][0]
            if word == "when":
                open_blocks.append((active and self._holds(argument, line), line))
            elif word in ("otherwise", "end"):
                if not open_blocks:
                    raise ShaderError(path, line.number, f"#{word} has no #when before it")
                taken, opening = open_blocks.pop()
                if word == "otherwise":
                    open_blocks.append((not taken and (not open_blocks or open_blocks[-1][0]), opening))
            elif not active:
                continue
            elif word == "needs":
                self.needs += self._substitute(argument, line).split()
            elif word == "include":
                self.expand(self._snippet(self._substitute(argument, line).strip('"'), line))
            elif "$" in line.text:
                self.lines += [Line(part, path, line.number) for part in self._substitute(line.text, line).split("\n")]
            else:
                self.lines.append(line)
        if open_blocks:
            raise ShaderError(path, open_blocks[-1][1].number, "#when has no #end")

    def _choice(self, name: str, line: Line) -> str:
        self.consulted.add(name)
        if name not in self.choices:
            raise ShaderError(line.path, line.number, f"this case has no axis or constant named {name!r}")
        return self.choices[name]

    def _holds(self, conditions: str, line: Line) -> bool:
        for condition in conditions.split() or [""]:
            if not (match := _CONDITION.fullmatch(condition)):
                raise ShaderError(line.path, line.number, "write a condition as axis=value, axis=a|b or axis!=value")
            if (self._choice(match[1], line) in match[3].split("|")) != (match[2] == "="):
                return False
        return True

    def _substitute(self, text: str, line: Line) -> str:
        def value(name: re.Match[str]) -> str:
            choice = self._choice(name[1] or name[2], line)
            self._inserted += len(choice)
            if self._inserted > MOST_SHADER_BYTES:
                raise ShaderError(line.path, line.number, "constants may add at most 1 MB to a shader")
            return choice

        return _NAME.sub(value, text)

    def _snippet(self, name: str, line: Line) -> str:
        self.consulted.add(name)
        for path in (f"snippets/{name}/{self.choices.get(name)}.glsl", f"snippets/{name}.glsl"):
            if path in self.files:
                return path
        variant = f" with a variant {self.choices[name]!r}" if name in self.choices else ""
        raise ShaderError(line.path, line.number, f"there is no snippet {name!r}{variant}")
