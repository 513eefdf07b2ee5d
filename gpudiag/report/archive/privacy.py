"""Takes the user and the machine out of a report.

Home paths and UUIDs go wherever they stand. The folders of any other path, and the user's and host's names, go only
from text that came from outside, since a user named `max` must not rewrite case ids and shaders.
"""

import getpass
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from gpudiag.model.evidence import Evidence
from gpudiag.model.job import Module
from gpudiag.model.results import Report
from gpudiag.shader.glsl.tokens import with_comments
from gpudiag.shader.spirv.module import without_source
from gpudiag.system import relative_driver_folders

_OUTSIDE_TEXT = {"reason", "note", "outcome", "untested", "system", "details", "renderer", "driver"}
_CUT = "…"
# A folder's name may hold spaces, but does not end in one.
_FOLDER = r"[^\\/\n:;\"]{0,200}[^\\/\s:;\"]"
# In a shader's comment, a slash among these signs is a division.
_FOLDER_IN_A_COMMENT = r"[^\\/\n:;\"=+*,]{0,200}[^\\/\s:;\"=+*,]"
# The end of a path cannot be told from the words after it, except that names have capitals.
_LAST = r"[^\\/\s:;,\"']+(?:,? (?:(?:van|von|de|der|da|di|la|le) )*[A-Z][\w-]*)*"
_ANY_HOME = rf"(?:/home|/Users|\b[A-Za-z]:[\\/]+Users)[\\/]+(?:{_FOLDER}(?=[\\/])|{_LAST})"
_PATH_START = r"(?:(?<=file://)|(?<=-[IL])|(?<![\w/\\*.<)\]…-]))(?!/dev/|//|/[\s*]|\./\s)"
_PATH, _PATH_IN_A_COMMENT = (
    re.compile(
        rf"{_PATH_START}(?:~|\.\.?|(?:[A-Za-z]:)?[\\/]{{1,2}}(?!\s){folder})(?:[\\/]{{1,2}}{folder}){{0,40}}[\\/]{{1,2}}"
        rf"(?:(?P<file>[\w+.-]+\.[a-z]\w{{0,4}}(?:\.\d+)*)\b|(?=[\w.]){_LAST})"
    )
    for folder in (_FOLDER, _FOLDER_IN_A_COMMENT)
)
_UUID = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-", re.I)
_WHOLE_UUID = re.compile(rf"[0-9a-f]{{8}}{_UUID.pattern}[0-9a-f]{{12}}", re.I)
_IDENTIFIER = re.compile(r"uuid|luid|serial", re.I)
# Default accounts and hosts. They name nobody, and taking them out would take the vendor or system with them.
_NOBODY = {"nvidia", "intel", "amd", "radeon", "geforce", "mesa", "ubuntu", "debian", "fedora", "linux", "localhost"}


class Scrubber:
    def __init__(self) -> None:
        host = platform.node()
        marks = {host: "<host>", host.partition(".")[0]: "<host>"}
        homes = []
        with suppress(KeyError, OSError):  # a container's user may have no name, and no home
            marks[getpass.getuser()] = "<user>"
        with suppress(RuntimeError):
            homes = [form for form in (str(Path.home()), Path.home().as_posix()) if len(form) > 3]
        own = [re.escape(home).replace(r"\\", r"\\+") + r"(?!\w)" for home in homes]
        self._home = re.compile("|".join([_ANY_HOME, *(f"(?i:{home})" for home in own)]))
        names = sorted((name for name in marks if len(name) > 1 and name.lower() not in _NOBODY), key=len, reverse=True)
        # A driver may quote a relative folder, which nothing else shows to be a path.
        relative = sorted(relative_driver_folders(), key=len, reverse=True)
        self._known_folder = re.compile("|".join(map(re.escape, relative)) or "(?!)")
        self._marks = {name.lower(): marks[name] for name in names}
        # A short name must match in letter case too, or the users max and iris would lose half their GPU's name.
        patterns = (re.escape(name) if len(name) < 6 else f"(?i:{re.escape(name)})" for name in names)
        self._name = re.compile(rf"(?<![^\W_])(?:{'|'.join(patterns) or '(?!)'})(?![^\W_])")

    def anywhere(self, text: str) -> str:
        if "/" in text or "\\" in text:
            text = self._home.sub("~", text)
        return _WHOLE_UUID.sub("<uuid>", text) if _UUID.search(text) else text

    def outside(self, text: str, paths: re.Pattern[str] = _PATH) -> str:
        text = self._known_folder.sub(_CUT, text)
        text = paths.sub(lambda path: f"{_CUT}/{path['file']}" if path["file"] else _CUT, self.anywhere(text))
        return self._name.sub(lambda name: self._marks.get(name[0].lower(), "<user>"), text)

    def shader(self, source: str) -> str:
        def clean(comment: str) -> str:
            end = "*/" if comment[2:].endswith("*/") else ""
            return comment[:2] + self.outside(comment[2:].removesuffix(end), _PATH_IN_A_COMMENT) + end

        return with_comments(source, clean)

    def report(self, report: Report) -> Report:
        plain = self._walk(msgspec.to_builtins(report), self.anywhere)
        plain["edits"] = {self.anywhere(path): self.shader(text) for path, text in report.edits.items()}
        for target in plain["targets"]:
            details = target["info"]["details"]
            target["info"]["details"] = {key: text for key, text in details.items() if not _IDENTIFIER.search(key)}
        return msgspec.convert(plain, Report)

    def evidence(self, evidence: Evidence) -> Evidence:
        """GLSL needs nothing, since its comments never reach a driver. SPIR-V may hold its source and its path."""
        paths = {path for lines in evidence.origins for path, _ in lines}
        origins = evidence.origins
        if any(self.anywhere(path) != path for path in paths):
            origins = tuple(tuple((self.anywhere(path), line) for path, line in lines) for lines in origins)
        passes = tuple(structs.replace(step, module=self._module(step.module)) for step in evidence.job.passes)
        job = structs.replace(evidence.job, passes=passes)
        return replace(evidence, job=job, logs=tuple(map(self.outside, evidence.logs)), origins=origins)

    def _module(self, module: Module) -> Module:
        return structs.replace(module, code=without_source(module.code, self.outside)) if module.code else module

    def _walk(self, value: Any, clean: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return clean(value)
        if isinstance(value, dict):
            return {
                key: self._walk(item, self.outside if key in _OUTSIDE_TEXT else self.shader if key == "text" else clean)
                for key, item in value.items()
            }
        return [self._walk(item, clean) for item in value] if isinstance(value, list | tuple) else value


def scrub(text: str) -> str:
    return Scrubber().outside(text)


def private_report(report: Report) -> Report:
    return Scrubber().report(report)
