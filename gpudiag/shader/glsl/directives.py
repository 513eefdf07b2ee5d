"""Our own directives, resolved before any driver sees the text.

#include "nan_test"      snippets/nan_test/<chosen variant>.glsl, or else snippets/nan_test.glsl; once a shader
#include "types.glsl"    a file beside the one that includes it, or in an include folder; each time, as in C
#when a=x|y b!=z         keeps what follows if every condition holds, up to #otherwise or #end
#needs pack16            skips the case on a target without this feature, and enables its extensions
$name or ${name}         an axis's choice, or a constant of the step
"""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gpudiag.errors import BadInput
from gpudiag.shader.glsl.tokens import without_comments

MOST_SHADER_BYTES = 1_000_000
MOST_GLSL_BYTES = 8_000_000  # in an experiment, and in one shader with all that it includes
_DEEPEST_INCLUDE = 32
_INCLUDE_EXTENSIONS = re.compile(r"\s*#\s*extension\s+GL_(GOOGLE_include_directive|ARB_shading_language_include)\b")

_DIRECTIVE = re.compile(r"\s*#\s*(include|when|otherwise|end|needs|line)\b(.*)")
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
    texts = [text.rstrip() for text in without_comments(source).split("\n")]
    # A blank line ends a macro whose last line is continued.
    kept = (at for at, text in enumerate(texts) if text or texts[at - 1].endswith("\\"))
    lines = (Line(texts[at], path, at + 1) for at in kept if not _INCLUDE_EXTENSIONS.match(texts[at]))
    matched = ((line, _DIRECTIVE.fullmatch(line.text)) for line in lines)
    return [(line, ours[1], ours[2].strip()) if ours else (line, "", "") for line, ours in matched]


def included_names(path: str, source: str) -> list[str]:
    """In any branch."""
    return [argument.strip('"<>') for _, word, argument in _parsed(path, source) if word == "include"]


def include_paths(name: str, includer: str, folders: Sequence[str]) -> list[str]:
    """Where an included file is looked for, in order."""
    name = name.replace("\\", "/")
    return [posixpath.normpath(posixpath.join(folder, name)) for folder in (posixpath.dirname(includer), *folders)]


@dataclass
class Expansion:
    files: Mapping[str, str]
    choices: Mapping[str, str]
    folders: Sequence[str] = ()
    # Whether the preprocessor will reach a line that follows these. A file is included only then.
    is_live: Callable[[list[Line]], bool] = lambda lines: True
    lines: list[Line] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    consulted: set[str] = field(default_factory=set)  # no other choice can change the result
    _inserted: int = 0  # characters put in place of $names
    _read: int = 0  # characters in the files, as often as each is included

    def expand(self, path: str, depth: int = 0) -> None:
        if path not in self.paths:
            self.paths.append(path)
        self._read += len(self.files[path]) + 100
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
            elif not active or word == "line":  # with #line, a compiler's line numbers would not be ours
                continue
            elif word == "needs":
                self.needs += self._substitute(argument, line).split()
            elif word == "include":
                self._include(self._substitute(argument, line).strip('"<>'), line, depth)
            elif "$" in line.text:
                self.lines += [Line(part, path, line.number) for part in self._substitute(line.text, line).split("\n")]
            else:
                self.lines.append(line)
        if open_blocks:
            raise ShaderError(path, open_blocks[-1][1].number, "#when has no #end")

    def _include(self, name: str, line: Line, depth: int) -> None:
        self.consulted.add(name)
        snippets = (f"snippets/{name}/{self.choices.get(name)}.glsl", f"snippets/{name}.glsl")
        if snippet := next((path for path in snippets if path in self.files), None):
            if snippet not in self.paths:
                self.expand(snippet, depth)
            return
        if not self.is_live(self.lines):
            return
        if depth >= _DEEPEST_INCLUDE or self._read > 2 * MOST_GLSL_BYTES:
            raise ShaderError(line.path, line.number, f"{name} is included without end. Give it an include guard")
        if file := next((path for path in include_paths(name, line.path, self.folders) if path in self.files), None):
            self.expand(file, depth + 1)
        elif "." in name:
            raise ShaderError(line.path, line.number, f"there is no file {name!r} here or in an include folder")
        else:
            variant = f" with a variant {self.choices[name]!r}" if name in self.choices else ""
            raise ShaderError(line.path, line.number, f"there is no snippet {name!r}{variant}")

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
