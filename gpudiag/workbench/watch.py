"""An expression's values on the real GPU.

The expression is wrapped in a function that is overloaded for every type, notes its argument's bits and returns it.
One program gives both the noted bits and the ordinary output, so that we can tell when watching changes the output.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gpudiag.checks.plan import math_for
from gpudiag.errors import BadInput
from gpudiag.layouts import AnyLayout, Dense, Element
from gpudiag.model.job import Binding, Buffer, Job, Outcome, Pass, Texture, Uniform
from gpudiag.model.results import Frame
from gpudiag.numerics import Array
from gpudiag.oracle.judge import Judged, judge
from gpudiag.paths import RESOURCES
from gpudiag.running.trial import Attempt
from gpudiag.shader.glsl.directives import Expansion
from gpudiag.targets.target import Target

_CALL = "gpudiag_watch("
_WORDS = 5  # four lanes of bits, then the type and the count of evaluations
_MOST_PLACES = 1 << 20
_LARGEST_GROUP = 1024
_OUTPUT = re.compile(r"\bout\s+(?:(?:highp|mediump|lowp)\s+)?(\w+)\s+(\w+)\s*;")


class _Kind(NamedTuple):
    scalar: str
    vector: str
    to_bits: str  # of four lanes
    element: Element


_KINDS = (
    _Kind("float", "vec", "floatBitsToUint", "f32"),
    _Kind("int", "ivec", "uvec4", "i32"),
    _Kind("uint", "uvec", "uvec4", "u32"),
    _Kind("bool", "bvec", "uvec4", "u32"),
    _Kind("float16_t", "f16vec", "floatBitsToUint", "f32"),
)


@dataclass(frozen=True)
class Watch:
    """A file's text, cut round the expression."""

    path: str
    before: str
    expression: str
    after: str
    evaluation: int = 1  # which one, where a loop or several calls reach it
    step: int | None = None  # the pass to prefer, where several include the file


@dataclass(frozen=True)
class Watched:
    judged: Judged
    type: str
    evaluations: int  # the most in any one texel or invocation
    changed: int  # values of the final output that differ from the unwatched run's
    hides_failure: bool


def run_watch(target: Target, attempt: Attempt, watch: Watch) -> Watched:
    """`attempt` is the same text's finished run with no watch. Raises BadInput."""
    assert attempt.prepared
    wrapped = attempt.trial.library.edited({watch.path: f"{watch.before}{_CALL}{watch.expression}){watch.after}"})
    passes = replace(attempt.trial, library=wrapped).prepare(target.info).job.passes
    steps = [index for index, each in enumerate(passes) if _CALL in each.source]
    if not steps:
        raise BadInput("This case does not compile that code: it is a comment, an unused function or another branch.")
    step = watch.step if watch.step in steps else steps[0]
    job, written = attempt.prepared.job, next(each.frame for each in attempt.frames if each.frame.step == step)
    instrument = _fragment if passes[step].stage == "fragment" else _compute
    added, resources = instrument(job, passes[step], watch.evaluation)
    whole = Job(job.resources | resources, (*job.passes[:step], *added, *job.passes[step + 1 :]))
    outcome = target.run(whole, attempt.trial.timeout)
    if outcome.status != "done":
        advice = "Select one whole scalar or vector expression inside a function, not one that is assigned to. "
        raise BadInput((advice if outcome.status == "rejected" else "") + outcome.message.strip().partition("\n")[0])
    reads = {name: data for each in outcome.passes[step : step + len(added)] for name, data in each.reads.items()}
    if passes[step].stage == "fragment":
        grid, pieces = written.layout.grid, [np.frombuffer(reads[name], _piece_type(added[0])) for name in resources]
        words = np.stack(pieces, -1).astype(np.uint8).view("<u4").reshape(grid.rows, grid.width, _WORDS)
    else:
        words = _by_invocation(np.frombuffer(reads["gpudiag_noted"], np.uint32), written)
    ordinary = Outcome("done", (*outcome.passes[: step + 1], *outcome.passes[step + len(added) :]))
    output = judge(attempt.prepared, ordinary, math_for(target.info))[-1]
    return _watched(words, watch, written, attempt.frames[-1], output)


def _piece_type(each: Pass) -> str:
    output = _OUTPUT.search(each.source)
    return "u4" if output and output[1].startswith("u") else "f4"


def _fragment(job: Job, each: Pass, evaluation: int) -> tuple[list[Pass], dict[str, Buffer | Texture]]:
    """The pass itself, then once more for each byte: a byte survives an output of any type and precision."""
    target, output = job.resources[each.target], _OUTPUT.search(each.source)
    assert isinstance(target, Texture)
    if not output or target.width * target.height > _MOST_PLACES:
        raise BadInput(f"A watch needs a shader with one `out` variable, and at most {_MOST_PLACES:,} texels.")
    source = _instrumented(each, evaluation, output_type=output[1], output=output[2])
    blank = structs.replace(
        target,
        format="r32ui" if _piece_type(each) == "u4" else "r32f",
        size=4 * target.width * target.height,
        data=bytes(4),
    )

    def giving(byte: int) -> Pass:
        choice = Uniform("gpudiag_byte", "int", np.int32(byte).tobytes())
        return structs.replace(each, source=source, uniforms=(*each.uniforms, choice))

    names = [f"gpudiag_byte{byte}" for byte in range(4 * _WORDS)]
    again = (structs.replace(giving(byte), target=name, reads=(name,)) for byte, name in enumerate(names))
    return [giving(-1), *again], dict.fromkeys(names, blank)


def _compute(job: Job, each: Pass, evaluation: int) -> tuple[list[Pass], dict[str, Buffer | Texture]]:
    name, slot = "gpudiag_noted", max((binding.slot for binding in each.bindings), default=-1) + 1
    room = min(math.prod(each.groups) * _LARGEST_GROUP, _MOST_PLACES)
    watched = structs.replace(
        each,
        source=_instrumented(each, evaluation, slot=slot, room=room),
        bindings=(*each.bindings, Binding(name, name, "storage", slot)),
        reads=(*each.reads, name),
    )
    return [watched], {name: Buffer(size=4 * (3 + _WORDS * room), data=bytes(4))}


def _instrumented(each: Pass, evaluation: int, **constants: object) -> str:
    lines = re.sub(r"\bvoid\s+main\b", "void gpudiag_main", each.source).split("\n")
    start = 1 + max(at for at, line in enumerate(lines) if at == 0 or re.match(r"\s*#\s*(version|extension)", line))
    halves = re.search(r"explicit_arithmetic_types(_float16)?\b", each.source)
    overloads = (_overload(index, size) for index in range(len(_KINDS) - (not halves)) for size in (1, 2, 3, 4))
    constants |= {"stage": each.stage, "evaluation": evaluation, "overloads": "\n".join(overloads)}

    def part(name: str) -> list[str]:
        text = (RESOURCES / "watch.glsl").read_text(encoding="utf-8")
        expansion = Expansion({"": text}, {key: str(value) for key, value in constants.items()} | {"part": name})
        expansion.expand("")
        return [line.text for line in expansion.lines]

    return "\n".join([*lines[:start], *part("head"), *lines[start:], *part("tail"), ""])


def _type_name(kind: _Kind, size: int) -> str:
    return f"{kind.vector}{size}" if size > 1 else kind.scalar


def _overload(index: int, size: int) -> str:
    kind = _KINDS[index]
    name = f"{'highp ' if index < 3 else ''}{_type_name(kind, size)}"
    lanes = f"{'vec' if kind.element == 'f32' else kind.vector}4(v{', 0' * (4 - size)})"
    return f"{name} {_CALL}{name} v) {{ gpudiag_note({kind.to_bits}({lanes}), {index * 4 + size - 1}u); return v; }}"


def _by_invocation(noted: Array, written: Frame) -> Array:
    """As (row, column, word). A flat dispatch that covers the output is folded as the output is."""
    width, height, depth = map(int, noted[:3])
    count, grid = width * height * depth, written.layout.grid
    if not 0 < count * _WORDS <= noted.size - 3:
        raise BadInput(f"A watch can follow at most {_MOST_PLACES:,} invocations.")
    words, texels = noted[3:].reshape(-1, _WORDS), grid.width * grid.rows
    if count == width and texels <= len(words) and not words[texels:, -1].any() and 2 * count > texels:
        return words[:texels].reshape(grid.rows, grid.width, _WORDS)
    return words[:count].reshape(height * depth, width, _WORDS)


def _watched(words: Array, watch: Watch, written: Frame, before: Judged, after: Judged) -> Watched:
    counts = words[..., -1] >> 8
    if not counts.any():
        raise BadInput("The shader never reaches this expression with these inputs.")
    index, last_lane = divmod(int(words[..., -1].max()) & 0xFF, 4)
    kind, size, (rows, width) = _KINDS[index], last_lane + 1, counts.shape
    layout: AnyLayout = structs.replace(written.layout, element=kind.element)
    # Only in the output's own layout do tensor coordinates and inputs mean anything.
    alike = layout.grid == written.layout.grid and (layout.grid.rows, layout.grid.width, layout.grid.lanes) == (
        rows,
        width,
        size,
    )
    if not alike:
        layout = Dense((rows, width, size), kind.element, size, width)
    bits = np.where((counts >= watch.evaluation)[..., None], words[..., :size], np.uint32(layout.poison))
    title = f"watch: {' '.join(watch.expression.split())}"
    frame = Frame(
        "watch", "pass", title, layout, bits.tobytes(), written.step, sources=written.sources if alike else ()
    )
    differing = (before.actual != after.actual) & ~(np.isnan(before.actual) & np.isnan(after.actual))
    hidden = before.grade > 0 and after.grade == 0
    return Watched(Judged(frame), _type_name(kind, size), int(counts.max()), int(np.count_nonzero(differing)), hidden)
