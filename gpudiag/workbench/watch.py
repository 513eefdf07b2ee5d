"""An expression's values on the real GPU.

One program gives both the noted bits and the ordinary output, so that we can tell when watching changes the output.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from msgspec import structs

from gpudiag.errors import BadInput
from gpudiag.layouts import AnyLayout, Dense, Element
from gpudiag.model.evidence import Frame
from gpudiag.model.job import TEXELS, Binding, Buffer, Job, Module, Outcome, Pass, Texture, Uniform
from gpudiag.numerics import Array
from gpudiag.oracle.judge import judge
from gpudiag.running.attempt import Attempt
from gpudiag.running.jobs import shader_of
from gpudiag.running.limits import require_within_limits
from gpudiag.shader.glsl.declarations import interface_of
from gpudiag.shader.glsl.instrument import CALL, TYPES, instrumented, lacks_bit_casts, with_bit_casts
from gpudiag.shader.glsl.tree import Tree, parse
from gpudiag.targets.target import Target

_WORDS = 5  # four lanes of bits, then the type and the count of evaluations
_MOST_PLACES = 1 << 20
_LARGEST_GROUP = 1024
_NOTED = "gpudiag_noted"
_ADVICE = "Select one whole scalar or vector expression inside a function, not one that is assigned to. "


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
    frame: Frame
    type: str
    evaluations: int  # the most in any one texel or invocation
    changed: int  # values of the final output that differ from the unwatched run's
    hides_failure: bool


def run_watch(target: Target, attempt: Attempt, watch: Watch) -> Watched:
    """`attempt` is the same text's finished run with no watch. Raises BadInput."""
    assert attempt.prepared
    job, (step, tree) = attempt.prepared.job, _wrapped(attempt, watch)
    written = next(each for each in attempt.frames if each.step == step)
    instrument = _fragment if job.passes[step].draw else _compute
    added, resources = instrument(job, job.passes[step], tree, watch.evaluation)
    whole = Job(job.resources | resources, (*job.passes[:step], *added, *job.passes[step + 1 :]))
    require_within_limits(whole, target.info)
    outcome = target.run(whole, attempt.trial.timeout)
    if outcome.status != "done":
        raise BadInput((_ADVICE if outcome.status == "rejected" else "") + outcome.message.strip().partition("\n")[0])
    reads = {name: data for each in outcome.passes[step : step + len(added)] for name, data in each.reads.items()}
    if job.passes[step].draw:
        formats = {name: each.format for name, each in resources.items() if isinstance(each, Texture)}
        pieces = [np.frombuffer(reads[name], TEXELS[each][1]) for name, each in formats.items()]
        grid = written.layout.grid
        words = np.stack(pieces, -1).astype(np.uint8).view("<u4").reshape(grid.rows, grid.width, _WORDS)
    else:
        words = _by_invocation(np.frombuffer(reads[_NOTED], np.uint32), written)
    ordinary = Outcome("done", (*outcome.passes[: step + 1], *outcome.passes[step + len(added) :]))
    _, frames = judge(job, ordinary, attempt.prepared.oracle)
    return _watched(words, watch, written, attempt.frames, frames)


def _wrapped(attempt: Attempt, watch: Watch) -> tuple[int, Tree]:
    """The pass to watch, and its shader with CALL round the expression."""
    library = attempt.trial.library.edited({watch.path: f"{watch.before}{CALL}({watch.expression}){watch.after}"})
    shaders = (
        shader_of(step, attempt.case.axes, library, attempt.info) for step in attempt.trial.plan(attempt.info).steps
    )
    trees = {at: shader.tree for at, shader in enumerate(shaders) if CALL in shader.tree.mentions}
    if not trees:
        raise BadInput("This case does not compile that code: it is a comment, an unused function or another branch.")
    step = watch.step if watch.step in trees else min(trees)
    if not trees[step].functions:
        raise BadInput(_ADVICE.strip())
    return step, trees[step]


def _fragment(job: Job, each: Pass, tree: Tree, evaluation: int) -> tuple[list[Pass], dict[str, Buffer | Texture]]:
    """The pass itself, then once more for each byte: a byte survives an output of any type and precision."""
    assert each.draw
    draw, target = each.draw, job.resources[each.draw.targets[0]]
    assert isinstance(target, Texture)
    if lacks_bit_casts(tree):
        vertex = with_bit_casts(parse(draw.vertex.text))
        tree, draw = (
            with_bit_casts(tree, len(draw.targets)),
            structs.replace(draw, vertex=Module(text="\n".join(vertex.lines))),
        )
    outputs = interface_of(tree, {}).outputs
    if not outputs or target.width * target.height > _MOST_PLACES:
        raise BadInput(f"A watch needs a shader with an `out` variable, and at most {_MOST_PLACES:,} texels.")
    name, kind = outputs[0]
    text = instrumented(tree, {"stage": "fragment", "evaluation": evaluation, "output": name, "output_type": kind.name})
    texel_format = {"f": "r32f", "u": "r32ui", "i": "r32i"}[kind.scalar[0]]
    blank = structs.replace(target, format=texel_format, size=4 * target.width * target.height, data=bytes(4))

    def giving(byte: int) -> Pass:
        choice = Uniform("gpudiag_byte", "int", np.int32(byte).tobytes())
        return structs.replace(each, module=Module(text=text), draw=draw, uniforms=(*each.uniforms, choice))

    names = [f"gpudiag_byte{byte}" for byte in range(4 * _WORDS)]
    again = (
        structs.replace(giving(byte), draw=structs.replace(draw, targets=(name,)), uploads=(), reads=(name,))
        for byte, name in enumerate(names)
    )
    return [giving(-1), *again], dict.fromkeys(names, blank)


def _compute(job: Job, each: Pass, tree: Tree, evaluation: int) -> tuple[list[Pass], dict[str, Buffer | Texture]]:
    declared = (port.slot + port.index for port in interface_of(tree, {}).ports)
    slot = 1 + max([-1, *declared, *(binding.slot + binding.index for binding in each.bindings)])
    room = min(math.prod(each.groups) * _LARGEST_GROUP, _MOST_PLACES)
    watched = structs.replace(
        each,
        module=Module(
            text=instrumented(tree, {"stage": "compute", "evaluation": evaluation, "slot": slot, "room": room})
        ),
        bindings=(*each.bindings, Binding("GpudiagNoted", _NOTED, "storage", slot)),
        reads=(*each.reads, _NOTED),
    )
    return [watched], {_NOTED: Buffer(size=4 * (3 + _WORDS * room), data=bytes(4))}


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


def _watched(words: Array, watch: Watch, written: Frame, before: Sequence[Frame], after: Sequence[Frame]) -> Watched:
    counts = words[..., -1] >> 8
    if not counts.any():
        raise BadInput("The shader never reaches this expression with these inputs.")
    kind, (rows, width) = TYPES[int(words[..., -1].max()) & 0xFF], counts.shape
    element = cast(Element, f"{kind.scalar[0].replace('b', 'u')}32")
    layout: AnyLayout = structs.replace(written.layout, element=element)
    # Only in the output's own layout do tensor coordinates and inputs mean anything.
    grid = layout.grid
    alike = grid == written.layout.grid and (grid.rows, grid.width, grid.lanes) == (rows, width, kind.rows)
    if not alike:
        layout = Dense((rows, width, kind.rows), element, kind.rows, width)
    bits = np.where((counts >= watch.evaluation)[..., None], words[..., : kind.rows], np.uint32(layout.poison))
    title, sources = f"watch: {' '.join(watch.expression.split())}", written.sources if alike else ()
    frame = Frame("watch", "pass", title, layout, bits.tobytes(), written.step, sources=sources)
    results = [(old, new) for old, new in zip(before, after, strict=True) if old.role == "output"]
    changed = sum(np.count_nonzero(~np.isclose(old.actual, new.actual, 0, 0, equal_nan=True)) for old, new in results)
    hidden = any(old.grade for old, _ in results) and not any(new.grade for _, new in results)
    return Watched(frame, kind.name, int(counts.max()), int(changed), hidden)
