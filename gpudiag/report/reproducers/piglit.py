"""A reproducer for piglit's shader_runner, Mesa's test format.

A .shader_test holds one program, and can neither fill a texture nor probe its bits. So textures are filled from a
buffer, and copied back to one, by a few lines beside the shader under test: in the vertex stage for a fragment shader,
whose text stays exact, and behind a uniform for a compute shader. One that uses only 32-bit buffers stays exact too.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from gpudiag.errors import Unsupported
from gpudiag.layouts import Layout
from gpudiag.model.job import TEXELS, Buffer, Draw, Job, Module, Pass, Texture, Uniform
from gpudiag.numerics import Array
from gpudiag.oracle.values import badness, number_text
from gpudiag.report.render.templates import render
from gpudiag.report.reproducers.failure import Reproduction
from gpudiag.shader.glsl import rewrite
from gpudiag.shader.glsl.syntax import Node
from gpudiag.shader.glsl.tokens import tokens_of
from gpudiag.shader.glsl.tree import Tree, parse, qualifiers
from gpudiag.shader.interface import Type, type_named

_MOST_WORDS = 300_000
_MOST_PROBED_VALUES = 256
_FORMATS = ("r32f", "rgba32f", "r16f", "rgba16f", "r32ui", "rgba32ui", "rgba8")  # that the harness can fill
_MOST_GROUPS = 65_535
_SIGN = 0x80000000


def piglit_test(wanted: Reproduction, heading: Sequence[str]) -> str:
    """For a job of one pass. Raises Unsupported."""
    job, wrong = _without_uniform_blocks(wanted.job), wanted.wrong
    if job is not wanted.job:
        heading = [*heading, "Its uniform blocks became storage blocks, which shader_runner can fill with raw bits."]
    (step,) = job.passes
    if sum(resource.size for resource in job.resources.values()) > 4 * _MOST_WORDS:
        raise Unsupported("Its tensors are too large for a .shader_test, which takes a line for each value.")
    tree, vertex = parse(step.module.text), step.draw.vertex.text if step.draw else ""
    if tree.version.is_legacy:
        raise Unsupported("The harness of a .shader_test needs a newer GLSL than this shader's.")
    _require_plain(step)
    if any(line.startswith("[") for line in (*tree.lines, *vertex.split("\n"))):
        raise Unsupported("A line of its shader starts with '[', which shader_runner takes for a section.")
    output = wrong.tensor if wrong else ""
    direct = not wrong or (isinstance(job.resources[output], Buffer) and wrong.layout.dtype.itemsize == 4)
    buffers = {binding.slot: binding.resource for binding in step.bindings if binding.kind == "storage"}
    if output and isinstance(job.resources[output], Buffer) and output not in buffers.values():
        raise Unsupported("Its shader never declares the output.")
    output_slot = next((slot for slot, name in buffers.items() if name == output), None)
    spare = min(set(range(len(buffers) + 1)) - set(buffers))
    textures, staging = _textures(job)
    lanes = wrong.layout.grid.size if wrong else 0
    base = 0 if direct else len(staging)
    es = tree.version.es
    for texture in textures.values():
        if es and texture["format"] == "r16f":  # which is no image format there
            texture["format"] = "rgba16f"
    uniforms = [part for each in step.uniforms for part in _elements(each, tree)]
    samplers = [binding.name for binding in step.bindings if binding.kind == "sampler"]
    # Integers are sizes, which no compiler drops.
    helped = bool(textures) or not direct or any(each.type[0] not in "iu" for each in uniforms)
    if helped and step.stage == "compute" and max(lanes, len(staging)) > _MOST_GROUPS:
        raise Unsupported("Its tensors are too large for the harness of a .shader_test.")
    version = max(tree.version.number, 310 if es else 430)  # the harness needs buffers and images
    return render(
        "piglit.shader_test",
        heading=[line for text in heading for line in text.splitlines() or [""]],
        step=step,
        es=es,
        version=version,
        source="\n".join(rewrite.with_version(tree.lines, f"{version} es") if es else tree.lines),
        renamed_source="\n".join(rewrite.renamed(tree, {"main": "tested_main"})),
        vertex_body=vertex.partition("\n")[2],
        helped=helped,
        declarations=[tree.expanded(each) for each in tree.declarations if _is_shared_by_stages(each)],
        kept_alive=[f"uint({each.name})" for each in uniforms] + [f"uint(textureSize({name}, 0))" for name in samplers],
        textures=textures,
        output=None if direct else textures.get(output, {"slot": output_slot}),
        lane_bits=8 * wrong.layout.dtype.itemsize if wrong else 32,
        lanes=lanes,
        base=base,
        spare=spare,
        buffers=[
            *(_filled(slot, _words(job.resources[name].contents())) for slot, name in buffers.items()),
            *([_filled(spare, staging, 0 if direct else lanes)] if helped else []),
        ],
        uniforms=list(map(_uniform, uniforms)),
        probes=list(_probes(wanted, output_slot if direct else spare, base)) if wrong else [],
    )


def _without_uniform_blocks(job: Job) -> Job:
    (step,) = job.passes
    if not any(binding.kind == "block" for binding in step.bindings):
        return job
    tree = parse(step.module.text)
    edits = rewrite.as_storage_blocks(tree)
    if step.stage != "compute" or len(edits) != sum(binding.kind == "block" for binding in step.bindings):
        raise Unsupported("shader_runner cannot fill this shader's uniform block with raw bits.")
    bindings = tuple(replace(each, kind="storage") if each.kind == "block" else each for each in step.bindings)
    return replace(
        job, passes=(replace(step, module=Module(text="\n".join(rewrite.edited(tree, edits))), bindings=bindings),)
    )


def _require_plain(step: Pass) -> None:
    draw = step.draw
    if step.module.code or any(each.offset or each.size or each.index for each in step.bindings):
        raise Unsupported("shader_runner cannot take SPIR-V, part of a buffer, or an array of bindings.")
    if draw and (draw != Draw(draw.vertex, draw.targets[:1])):
        raise Unsupported("The harness of a .shader_test draws into one texture, with no vertex data.")
    if any((type_named(each.type) or Type("f32")).scalar_bytes != 4 for each in step.uniforms):
        raise Unsupported("shader_runner cannot set this shader's uniforms from raw bits.")


def _is_shared_by_stages(declaration: Node) -> bool:
    """Precisions, uniforms, and the structs and constants that they may be made of."""
    words = qualifiers(declaration)
    return bool(words & {"precision", "uniform", "const"}) or (not declaration.all("declarator") and not words)


def _elements(uniform: Uniform, tree: Tree) -> list[Uniform]:
    """shader_runner sets an array one element at a time, and fails on a uniform that is never read."""
    words = [token.text for token in tokens_of(uniform.name) if token.text.isidentifier()]
    if not (kind := type_named(uniform.type)) or not tree.mentions.issuperset(words):
        return []
    declarators = (node for each in tree.declarations for node in each.walk() if node.kind == "declarator")
    if len(uniform.data) == kind.size and not any(each.text == words[-1] and each.all("size") for each in declarators):
        return [uniform]
    starts = enumerate(range(0, len(uniform.data), kind.size))
    return [
        Uniform(f"{uniform.name}[{at}]", uniform.type, uniform.data[start : start + kind.size]) for at, start in starts
    ]


def _words(data: bytes) -> Array:
    return np.frombuffer(data + bytes(-len(data) % 4), np.int32)


def _textures(job: Job) -> tuple[dict[str, dict[str, object]], Array]:
    """Each texture with its units and its place in the staging buffer, and that buffer: a word for each channel."""
    (step,) = job.passes
    textures: dict[str, dict[str, object]] = {}
    staging = [np.zeros(0, np.int32)]
    taken = {binding.slot for binding in step.bindings if binding.kind in ("sampler", "image")}
    spare = (unit for unit in range(10**6) if unit not in taken)
    for name, texture in job.resources.items():
        if not isinstance(texture, Texture):
            continue
        bound = [binding for binding in step.bindings if binding.resource == name]
        if len(bound) > 1:
            raise Unsupported("shader_runner cannot bind one texture to two units.")
        if texture.format not in _FORMATS or texture.layered:
            raise Unsupported(f"The harness of a .shader_test cannot fill the texture {name}.")
        if texture.depth > 1:
            raise Unsupported("shader_runner binds only the first layer of a 3-D image.")
        channels, stored = TEXELS[texture.format]
        with np.errstate(all="ignore"):
            values = np.frombuffer(texture.contents(), stored)
            if stored in ("f2", "u1"):
                values = values.astype(np.float32) / np.float32(255 if stored == "u1" else 1)
        textures[name] = {
            "unit": bound[0].slot if bound else next(spare),
            "sampler": bound[0].name if bound and bound[0].kind == "sampler" else "",
            "format": texture.format,
            "channels": channels,
            "integer": stored == "u4",
            "sides": [texture.width, texture.height, texture.depth][: 3 if texture.depth else 2],
            "texels": values.size // channels,
            "start": sum(map(len, staging)),
        }
        staging.append(values.view(np.int32))
    return textures, np.concatenate(staging)


def _filled(slot: int, words: Array, room: int = 0) -> str:
    lines = (f"ssbo {slot} subdata int {4 * at} {word & 0xFFFFFFFF:#010x}" for at, word in enumerate(words.tolist()))
    return "\n".join([f"ssbo {slot} {4 * max(len(words) + room, 1)}", *lines])


def _uniform(uniform: Uniform) -> str:
    """shader_runner reads a hexadecimal number as the bits of any type."""
    words = " ".join(f"{word:#010x}" for word in np.frombuffer(uniform.data, np.uint32).tolist())
    kind = uniform.type.replace("bool", "int").replace("bvec", "ivec")
    return f"uniform {kind} {uniform.name} {words}"


def _probes(wanted: Reproduction, slot: int | None, base: int) -> Iterator[str]:
    wrong, expected = wanted.wrong, wanted.expected()
    assert wrong and wrong.bounds
    layout = wrong.layout
    with np.errstate(all="ignore"):
        order = np.argsort(-badness(wrong).ravel(), kind="stable")
    positions, values = layout.positions().ravel(), wrong.values().ravel()
    for at in order[expected.checked[order]][:_MOST_PROBED_VALUES].tolist():
        was_wrong = wrong.grades.flat[at] > 0
        tests = _word_tests(layout, expected.lo[at], expected.hi[at], bool(expected.nan[at]))
        if tests is None or (was_wrong and expected.gap[0][at] < expected.gap[1][at]):
            # probes cannot say "this or that", but they can refuse what went wrong
            tests = [("uint", "!=", _word(values[at]))] if was_wrong else []
        if was_wrong:
            ideal, actual = (number_text(each.flat[at], layout) for each in (wrong.bounds.ideal, wrong.actual))
            yield f"# {list(map(int, np.unravel_index(at, layout.shape)))} should be {ideal}; the report has {actual}"
        for kind, comparison, word in tests:
            number = f"{word:#010x}" if kind == "uint" else word - 2 * (word & _SIGN)
            yield f"probe ssbo {kind} {slot} {4 * (base + positions[at])} {comparison} {number}"


def _word(value: Array) -> int:
    """A narrower lane stands in the top of its word, where its sign is the word's."""
    return int(value.view(f"u{value.itemsize}")) << (32 - 8 * value.itemsize)


def _word_tests(layout: Layout, lo: float, hi: float, nan: bool) -> list[tuple[str, str, int]] | None:
    """Comparisons of the bits as integers that all hold just when the value is right; None if there are none.

    Floats of one sign are ordered as their bits are. Across zero, each sign needs its own kind of limit.
    """
    dtype = layout.dtype
    if not lo <= hi:
        infinity = _word(np.array(np.inf, dtype)) if nan and dtype.kind == "f" else None
        return None if infinity is None else [("uint", ">", infinity), ("int", ">", infinity | _SIGN)]
    if nan:
        return None
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        low, high = (
            _word(np.array(np.clip(end, limits.min, limits.max), dtype)) for end in (np.ceil(lo), np.floor(hi))
        )
        kind = "uint" if dtype.kind == "u" else "int"
        return [(kind, "==", low)] if low == high else [(kind, ">=", low), (kind, "<=", high)]
    with np.errstate(all="ignore"):
        first, last = np.array(lo, dtype), np.array(hi, dtype)
        first = np.nextafter(first, np.array(np.inf, dtype)) if float(first) < lo else first
        last = np.nextafter(last, np.array(-np.inf, dtype)) if float(last) > hi else last
    if first > last:
        return None
    if first <= 0 <= last:
        return [("uint", "<=", _word(first) | _SIGN), ("int", "<=", _word(last) & ~_SIGN)]
    low, high = sorted([_word(first), _word(last)])
    return [("uint", "==", low)] if low == high else [("uint", ">=", low), ("uint", "<=", high)]
