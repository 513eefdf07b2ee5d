"""What each pass of a job is made of, in constructs that can be compared across checks."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gpudiag.model.ids import Construct
from gpudiag.model.job import Job, Pass, Stage, Texture
from gpudiag.running.jobs import Prepared
from gpudiag.shader.assemble import Shader
from gpudiag.shader.glsl.constructs import constructs_of
from gpudiag.shader.glsl.tree import parse
from gpudiag.shader.library import variant_of

_TEXTURES = {"32f": "f32-texture", "16f": "f16-texture", "8": "u8-texture"}  # by the end of the format's name
CONTEXTS = (
    Construct("feature", "mediump"),
    Construct("feature", "f16"),
    Construct("stage", "fragment"),
    Construct("stage", "compute"),
)


class Program(NamedTuple):
    """One pass, without its data."""

    shader: Shader
    stage: Stage
    resources: frozenset[Construct]

    def constructs(self) -> frozenset[Construct]:
        variants = filter(None, map(variant_of, self.shader.paths))
        chosen = {Construct("choice", *variant) for variant in variants if variant[0] != "builtin"}
        return (
            _in_text(self.shader.module.text, self.shader.known)
            | self.resources
            | chosen
            | {Construct("stage", self.stage)}
        )

    def subject(self) -> Construct | None:
        """The one built-in or operator that a `builtin` probe is about, if it is about just one."""
        lines = {at for at, (path, _) in enumerate(self.shader.origins) if path.startswith("snippets/builtin/")}
        own = constructs_of(self.shader.tree, lines)
        subjects = calls(own) or [each for each in own if each.kind == "operator"]
        return subjects[0] if len(subjects) == 1 else None


def programs(prepared: Prepared) -> tuple[Program, ...]:
    job = prepared.job
    pairs = zip(prepared.shaders, job.passes, strict=True)
    return tuple(Program(shader, step.stage, _resources(job, step)) for shader, step in pairs)


def calls(constructs: Iterable[Construct]) -> list[Construct]:
    return sorted(each for each in constructs if each.kind == "call")


def probe_name(call: Construct) -> str:
    """Of the check that tests just this built-in, if there is one."""
    return f"builtin.{call.name}"


@lru_cache(4096)
def _in_text(text: str, extensions: frozenset[str]) -> frozenset[Construct]:
    return constructs_of(parse(text, extensions))


def _resources(job: Job, step: Pass) -> frozenset[Construct]:
    used = [binding.resource for binding in step.bindings] + list(step.draw.targets if step.draw else ())
    formats = {each.format.lstrip("rgba") for each in map(job.resources.get, used) if isinstance(each, Texture)}
    names = {_TEXTURES[each] for each in formats if each in _TEXTURES}
    names |= {binding.kind for binding in step.bindings if binding.kind in ("image", "block")}
    return frozenset(Construct("feature", name) for name in names)
