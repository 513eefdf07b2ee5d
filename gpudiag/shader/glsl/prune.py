"""Drops functions that are never called: a mere mention of isnan can switch a compiler's fast maths off."""

import re

from gpudiag.shader.glsl.directives import Line

_FUNCTION = re.compile(r"(?:\w+(?:\[\d+\])?\s+)+(\w+)\s*\([^;]*\)\s*\{")
_WORD = re.compile(r"\w+")


def without_unused_functions(lines: list[Line]) -> list[Line]:
    """Sees a function whose head, up to the brace, starts a line and fits on it. Any other is kept."""
    owners: list[str] = []
    mentions: dict[str, set[str]] = {"": {"main"}}
    depth, owner = 0, ""
    for line in lines:
        if depth == 0:
            head = _FUNCTION.match(line.text)
            owner = head[1] if head and _ends_with_its_block(line.text) else ""
        owners.append(owner)
        mentions.setdefault(owner, set()).update(_WORD.findall(line.text))
        depth += line.text.count("{") - line.text.count("}")
    # Dropping text from a shader that is broken would move or hide the compiler's complaint.
    if depth or "main" not in mentions:
        return lines
    reached, pending = {""}, [""]
    while pending:
        called = {word for word in mentions[pending.pop()] if word in mentions and word not in reached}
        reached |= called
        pending += called
    return [line for line, owner in zip(lines, owners, strict=True) if owner in reached]


def _ends_with_its_block(text: str) -> bool:
    """Whether nothing follows the function's closing brace on this line."""
    depth = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end() == len(text)
    return True
