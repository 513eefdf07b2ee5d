"""Compilers' logs, as problems on a line of one of our files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_KIND = r"(?P<kind>error|warning)"
_FORMATS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\d+:(?P<line>\d{{1,7}})\(\d+\): (?:preprocessor )?{_KIND}: (?P<text>.*)",  # Mesa
        rf"\d*\((?P<line>\d{{1,7}})\) ?: (?:fatal )?{_KIND} (?P<text>.*)",  # NVIDIA
        rf"{_KIND}: (?:[a-z]:\\)?[^:]*:(?P<line>\d{{1,7}}):(?:\d+:)? (?P<text>.*)",  # glslang, ANGLE, AMD and Apple
    )
]
_NOISE = re.compile(r"compilation terminated|\d+ compilation errors?", re.IGNORECASE)
_MOST = 200


@dataclass(frozen=True)
class Problem:
    text: str
    path: str = ""
    line: int = 0
    is_error: bool = True

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}" if self.path else self.text


def problems_in(log: str, origins: Sequence[tuple[str, int]], refused: bool) -> list[Problem]:
    """`origins` has the file and line of each line that the compiler got. A refusal always gives an error."""
    problems = []
    for entry in log.replace("\0", "").splitlines()[: 5 * _MOST]:
        match = next(filter(None, (each.match(entry.strip()[:1000]) for each in _FORMATS)), None)
        # Mesa lists the overloads that did not match as further errors, indented.
        if match and origins and not _NOISE.search(entry) and not match["text"].startswith("   "):
            # An unexpected end is reported on the line after the last.
            path, line = origins[min(max(int(match["line"]), 1), len(origins)) - 1]
            text = match["text"].removeprefix("'' : ").strip()
            problems.append(Problem(text, path, line, match["kind"].lower() == "error"))
    if refused and not any(problem.is_error for problem in problems):
        problems.append(Problem(log.strip()[:2000] or "The compiler refused the shader and gave no reason."))
    return sorted(dict.fromkeys(problems), key=lambda problem: not problem.is_error)[:_MOST]
