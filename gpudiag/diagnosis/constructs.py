"""What a pass is made of, as words that can be compared across checks: `exp()`, `loops`, `nan_mask=float`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gpudiag.model.job import TEXELS, Job, Pass, Texture
from gpudiag.running.jobs import Prepared
from gpudiag.shader.assemble import Shader

_CALL = re.compile(r"\b([A-Za-z_]\w*)\s*\(")
_DEFINITION = re.compile(r"\b\w+(?:\[\d+\])?\s+(\w+)\s*\([^;{}()]*\)\s*\{|#\s*define\s+(\w+)")
_NOT_A_BUILTIN = re.compile(
    r"if|for|while|switch|return|layout|bool|float\d*(_t)?|u?int\d*(_t)?|\w{0,3}(vec|mat)[\dx]+"
)
_OPERATOR = re.compile(r"(?<=[\w)\]] )(<<|>>|[-+*/%&|^])=?(?= )")
_VARIANT = re.compile(r"snippets/(\w+)/([^/]+)\.glsl")
_KEYWORDS = {
    "loops": r"\b(for|while)\b",
    "switch statements": r"\bswitch\b",
    "structs": r"\bstruct\b",
    "inout parameters": r"\binout\b",
    "shared memory": r"\bshared\b",
    "mediump": r"\bmediump\b",
    "16-bit float types": r"\b(float16_t|f16vec)",
    "matrices": r"\bmat[234]",
}
_TEXTURES = {"f4": "32-bit float textures", "f2": "16-bit float textures", "u1": "8-bit textures"}
_BINDINGS = {"image": "images", "block": "uniform blocks"}
CONTEXTS = ("mediump", "16-bit float types", "the fragment stage", "the compute stage")


class Program(NamedTuple):
    """One pass, without its data."""

    shader: Shader
    resources: frozenset[str]

    def constructs(self) -> frozenset[str]:
        variants = (_VARIANT.fullmatch(path) for path in self.shader.paths)
        chosen = {f"{match[1]}={match[2]}" for match in variants if match and match[1] != "builtin"}
        return constructs_in(self.shader.text) | self.resources | chosen

    def subject(self) -> str:
        """The one built-in or operator that a `builtin` probe is about, if it is about just one."""
        lines = zip(self.shader.text.split("\n"), self.shader.origins, strict=False)
        own = constructs_in("\n".join(line for line, (path, _) in lines if path.startswith("snippets/builtin/")))
        subjects = calls(own) or [each for each in own if each.endswith(" operator")]
        return subjects[0] if len(subjects) == 1 else ""


def programs(prepared: Prepared) -> tuple[Program, ...]:
    job = prepared.job
    return tuple(
        Program(shader, _resources(job, each)) for shader, each in zip(prepared.shaders, job.passes, strict=True)
    )


def calls(constructs: Iterable[str]) -> list[str]:
    return sorted(each for each in constructs if each.endswith("()"))


@lru_cache(4096)
def constructs_in(source: str) -> frozenset[str]:
    defined = {function or macro for function, macro in _DEFINITION.findall(source)}
    called = {f"{name}()" for name in set(_CALL.findall(source)) - defined if not _NOT_A_BUILTIN.fullmatch(name)}
    operators = {f"the {sign} operator" for sign in _OPERATOR.findall(source)}
    return frozenset(called | operators | {name for name, word in _KEYWORDS.items() if re.search(word, source)})


def _resources(job: Job, step: Pass) -> frozenset[str]:
    used = (job.resources.get(name) for name in (step.target, *(binding.resource for binding in step.bindings)))
    textures = {_TEXTURES.get(TEXELS[each.format][1], "") for each in used if isinstance(each, Texture)}
    kinds = {_BINDINGS.get(binding.kind, "") for binding in step.bindings}
    return frozenset({f"the {step.stage} stage", *textures, *kinds} - {""})


def probe_name(call: str) -> str:
    """Of the check that tests just this built-in, if there is one."""
    return f"builtin.{call.removesuffix('()')}"
