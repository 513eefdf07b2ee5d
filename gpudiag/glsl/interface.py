"""What a shader declares, read from its text, so that a check names each tensor and uniform only once."""

import re
from typing import NamedTuple

from gpudiag.targets.job import BindingKind

_QUALIFIERS = r"(?:(?:readonly|writeonly|coherent|volatile|restrict|highp|mediump|lowp)\s+)*"
_LAYOUT = r"(?:layout\s*\((?P<layout>[^()]*)\)\s*)?"
_START = rf"(?:^|(?<=;))[ \t]*{_LAYOUT}{_QUALIFIERS}"
_OPAQUE = re.compile(
    rf"{_START}uniform\s+{_QUALIFIERS}(?P<type>[iu]?(?P<kind>sampler|image)[23]D)\s+(?P<names>\w[\w\s,]*);", re.M
)
_BLOCK = re.compile(
    rf"{_START}(?P<kind>buffer|uniform)\s+(?P<block>\w+)\s*\{{(?P<body>[^{{}}]*)\}}\s*(?P<name>\w*)", re.M
)
_LAST_MEMBER = re.compile(r"(\w+)\s*(?:\[[^\[\]]*\])?\s*;\s*$")
UNIFORM = re.compile(
    rf"{_START}uniform\s+{_QUALIFIERS}(?P<type>float|u?int|[iu]?vec[234])\s+(?P<names>\w[\w\s,]*);", re.M
)
_OUTPUT = re.compile(rf"{_START}out\s+{_QUALIFIERS}(?P<type>\w+)\s+\w+\s*;", re.M)
_VARYING = re.compile(rf"{_START}in\s+{_QUALIFIERS}vec2\s+(?P<name>\w+)\s*;", re.M)


class Port(NamedTuple):
    """A sampler or image by its name; a block by its instance name, or else its last member's."""

    name: str
    kind: BindingKind
    slot: int
    integer: bool = False


class Interface(NamedTuple):
    ports: tuple[Port, ...]
    uniforms: tuple[tuple[str, str], ...]  # name and type
    integer_output: bool
    varying: str  # the vec2 that runs from 0 to 1 across the target


def read_interface(source: str) -> Interface:
    declared: list[tuple[str, BindingKind, str, bool]] = []
    for match in _OPAQUE.finditer(source):
        kind: BindingKind = "sampler" if match["kind"] == "sampler" else "image"
        integer = not match["type"].startswith(match["kind"])
        declared += [(name, kind, match["layout"] or "", integer) for name in _names(match)]
    for match in _BLOCK.finditer(source):
        member = _LAST_MEMBER.search(match["body"][-200:])
        name = match["name"] or (member[1] if member else match["block"])
        if "push_constant" not in (match["layout"] or ""):
            declared.append((name, "storage" if match["kind"] == "buffer" else "block", match["layout"] or "", False))
    slots = [re.search(r"binding\s*=\s*(\d{1,4})\b", layout) for _, _, layout, _ in declared]
    spare = iter(sorted(set(range(len(declared))) - {int(slot[1]) for slot in slots if slot}))
    output, varying = _OUTPUT.search(source), _VARYING.search(source)
    return Interface(
        tuple(
            Port(name, kind, int(slot[1]) if slot else next(spare), integer)
            for (name, kind, _, integer), slot in zip(declared, slots, strict=True)
        ),
        tuple((name, match["type"]) for match in UNIFORM.finditer(source) for name in _names(match)),
        bool(output and output["type"].startswith("u")),
        varying["name"] if varying else "uv",
    )


def _names(declaration: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", declaration["names"])
