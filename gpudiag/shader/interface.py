"""What a shader declares, read from its text, so that a check names each tensor and uniform only once."""

import re
from typing import NamedTuple

from gpudiag.model.job import BindingKind

# A pattern is tried from every line, so none may run on through the lines that follow: that takes quadratic time.
_QUALIFIERS = r"(?:(?:readonly|writeonly|coherent|volatile|restrict|highp|mediump|lowp)\s+){0,8}"
_NAMES = r"(?P<names>\w+(?:\s*,\s*\w+)*)\s*;"
_LAYOUT = r"(?:layout\s*\((?P<layout>[^()]*)\)\s*)?"
_START = rf"(?:^|(?<=;))[ \t]*{_LAYOUT}{_QUALIFIERS}"
_OPAQUE = re.compile(rf"{_START}uniform\s+{_QUALIFIERS}(?P<type>[iu]?(?P<kind>sampler|image)[23]D)\s+{_NAMES}", re.M)
_BLOCK = re.compile(
    rf"{_START}(?P<kind>buffer|uniform)\s+(?P<block>\w+)\s*\{{(?P<body>[^{{}}]*)\}}\s*(?P<name>\w*)", re.M
)
_LAST_MEMBER = re.compile(r"(\w+)\s*(?:\[[^\[\]]*\])?\s*;\s*$")
UNIFORM = re.compile(rf"{_START}uniform\s+{_QUALIFIERS}(?P<type>float|u?int|[iu]?vec[234])\s+{_NAMES}", re.M)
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
    declared: list[tuple[str, BindingKind, int | None, bool]] = []
    for match in _OPAQUE.finditer(source):
        kind: BindingKind = "sampler" if match["kind"] == "sampler" else "image"
        integer = not match["type"].startswith(match["kind"])
        slot = _slot(match)
        declared += [(name, kind, slot, integer) for name in _names(match)]
    for match in _BLOCK.finditer(source):
        member = _LAST_MEMBER.search(match["body"][-200:])
        name = match["name"] or (member[1] if member else match["block"])
        if "push_constant" not in (match["layout"] or ""):
            declared.append((name, "storage" if match["kind"] == "buffer" else "block", _slot(match), False))
    spare = iter(sorted(set(range(len(declared))) - {slot for _, _, slot, _ in declared}))
    output, varying = _OUTPUT.search(source), _VARYING.search(source)
    return Interface(
        tuple(
            Port(name, kind, next(spare) if slot is None else slot, integer) for name, kind, slot, integer in declared
        ),
        tuple((name, match["type"]) for match in UNIFORM.finditer(source) for name in _names(match)),
        bool(output and output["type"].startswith("u")),
        varying["name"] if varying else "uv",
    )


def _slot(declaration: re.Match[str]) -> int | None:
    binding = re.search(r"binding\s*=\s*(\d{1,4})\b", declaration["layout"] or "")
    return int(binding[1]) if binding else None


def _names(declaration: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", declaration["names"])
