"""Finding the right texel in wide and thin textures, up to the target's limit."""

from dataclasses import replace

import numpy as np

from gpudiag.checks.check import Axis, Check, Topic, setting
from gpudiag.checks.constructs import BOTH_STAGES
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.checks.probe import STAGE, probe
from gpudiag.layouts import Dense
from gpudiag.numerics.bounds import Bounds, exactly

_WRONG_TEXEL = Topic(
    "Coordinates land on the wrong texel",
    "Tensors of some shapes, such as very long and thin ones, are read or written one place off.",
    key="coordinates-land-on-the-wrong-texel",
)
# Width by height. "limit" is the longest side that the target allows.
_SIZES = ("3672x1", "1x3672", "8x3672", "limitx1", "1xlimit")
_SIZE = Axis(_SIZES, pattern=r"([1-9]\d{0,4}|limit)x[1-9]\d?|[1-9]\d?x([1-9]\d{0,4}|limit)")


def _size(setup: Setup) -> tuple[int, int]:
    width, height = (
        setup.info.limits["texture_size"] if side == "limit" else side for side in setup["size"].split("x")
    )
    return int(width), int(height)


def _position(setup: Setup) -> Plan:
    width, height = _size(setup)
    # The largest viewport may be smaller than the largest texture, and interpolation has no stated accuracy.
    free = setup["position"] == "varying" or max(width, height) > 4096

    def expect(m: object) -> Bounds:
        return exactly(np.arange(width * height).reshape(height, width)).freed(free)

    step = Step("probes/texture_position.glsl", "result", expect, "own index", {"size": (width, height)})
    return Plan([Tensor("result", Dense((height, width), "u32", 1, width))], [step])


def _lookup(setup: Setup) -> Plan:
    width, height = _size(setup)
    count = width * height
    ends = np.concatenate([np.arange(128), np.arange(-128, 0)]) % count
    a = np.concatenate([ends, setup.rng.integers(0, count, 3840)]).astype(np.int32).reshape(-1, 1)

    def expect(m: object, a: Bounds) -> Bounds:
        # How finely a sampler resolves normalised coordinates is open.
        return exactly(a.ideal % 2039).freed(setup["lookup"] != "fetch")

    plan = probe(setup, "probes/texture_lookup.glsl", {"a": a}, expect, lanes=1, uniforms={"size": (width, height)})
    # Small enough to survive fp16, which is another check's matter, and with a period that divides no size.
    table = Tensor("table", Dense((height, width), "f32", 1, width), np.arange(count, dtype=np.float32) % 2039)
    return replace(plan, tensors=[table, *plan.tensors], texelwise=False)


def _varying(setup: Setup) -> Plan:
    width, height = 61, 37
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    centres = np.stack([x, y, x, y], -1)
    # Enough to tell apart the texels of the largest textures.
    bounds = Bounds(centres, centres - 2.0**-17, centres + 2.0**-17, np.ones(centres.shape, bool))
    step = Step("probes/texture_varying.glsl", "result", lambda m: bounds, "coordinate")
    return Plan([Tensor("result", Dense(centres.shape, "f32", 4, width))], [step])


CHECKS = [
    Check(
        name="texture.position",
        kind="probe",
        build=_position,
        axes={"position": setting("varying", "frag_coord"), "size": _SIZE},
        topic=_WRONG_TEXEL,
        clause="OpenGL 4.6, 14.6.1 and 15.2.2: gl_FragCoord is the pixel's centre. A varying has no stated accuracy.",
        reports=("R32",),
    ),
    Check(
        name="texture.lookup",
        kind="probe",
        build=_lookup,
        axes={"lookup": setting("normalised", "fetch"), "size": _SIZE, "stage": STAGE},
        suite=[
            {"lookup": lookup, "size": size, **stage}
            for lookup in ("normalised", "fetch")
            for stage in BOTH_STAGES
            for size in ("3672x1", "limitx1", "1xlimit")
        ],
        topic=_WRONG_TEXEL,
        clause="OpenGL 4.6, 8.14.2 and 11.1.3.2: texelFetch reads the texel named, and nearest filtering the one hit.",
    ),
    Check(
        name="texture.varying",
        kind="probe",
        build=_varying,
        topic=_WRONG_TEXEL,
        clause="OpenGL 4.6, 14.6.1 gives the formula for interpolation, but no accuracy.",
    ),
]
