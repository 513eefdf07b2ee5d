"""Inputs for each region. Functions with the same needs share their arrays."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gpudiag.checks.families.builtin.declare import Operands
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.formats import FP32, Format

FLOAT_COUNT = 65_536
INTEGER_COUNT = 16_384
# Enough for the narrowest domain, acosh's, to keep FLOAT_COUNT after filtering.
_CANDIDATES = 4 * FLOAT_COUNT
_FEW = 2048  # more than the singular inputs among them
_MEDIUMP_TOP, _MEDIUMP_REACH = 32.0, 6
_INTEGER_EDGES = (0, 1, 2, 3, 255, 768, 65535, 65536, 2**24 + 1, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1)

Mask = Callable[..., Array]


def floats(
    arity: int = 1,
    *,
    top: float = 2.0**20,
    usual: float = 128.0,
    reach: int | None = None,
    undefined: Mask | None = None,
    singular: Mask | None = None,
    only: tuple[str, ...] = ("ordinary", "large", "special", "undefined"),
) -> dict[str, Operands]:
    """Ordinary magnitudes end at `top`, and half of them lie evenly up to `usual`. Large ones are all others, or those
    within 2^-reach to 2^reach.

    Inputs that are `singular`, such as a zero divisor, appear only among the special ones.
    """

    def region(name: str) -> Operands:
        def operands(seed: int, of: Format) -> list[Array]:
            masks = [mask for mask in (undefined, singular if name != "special" else None) if mask]
            count = _CANDIDATES if undefined else FLOAT_COUNT + _FEW * bool(masks)
            kind = "ordinary" if name == "undefined" else name
            limit = max(top, 4.0) if name == "undefined" else top
            pools = _pools(kind, arity, count, seed, of, limit, min(usual, limit), reach)
            if not masks:
                return pools
            outside = np.logical_or.reduce([mask(*pools) for mask in masks])
            kept = np.flatnonzero(masks[0](*pools) if name == "undefined" else ~outside)[:FLOAT_COUNT]
            return [np.resize(pool[kept], FLOAT_COUNT) for pool in pools]

        return operands

    return {name: region(name) for name in only if undefined or name != "undefined"}


@lru_cache(24)
def _pools(
    region: str, arity: int, count: int, seed: int, of: Format, top: float, usual: float, reach: int | None
) -> list[Array]:
    rng = np.random.default_rng([seed, arity, len(region)])
    if of != FP32:
        top = usual = min(usual, _MEDIUMP_TOP)
        reach = reach and (_MEDIUMP_REACH if reach > 32 else of.max_exponent + 1)
    if region == "special":
        return _special(rng, arity, count, of, overflowing=arity > 1 and not reach)
    bottom = -20 if of == FP32 else -6
    low, high = (bottom, int(np.ceil(np.log2(top)))) if region == "ordinary" else _exponents(of, reach)
    marks = inputs.landmarks(of)
    size = np.abs(marks).astype(np.float64)
    marks = marks[(size == 0) | (size >= 2.0**low) & (size <= top if region == "ordinary" else size < 2.0**high)]
    pools = []
    for _ in range(arity):
        values = inputs.binades(rng, count, low, high)
        # Many lie evenly where models' values do, or just past the ordinary range, where overflow begins.
        texels = values.reshape(-1, 4)
        if region == "ordinary":
            texels[::2] = inputs.uniform(rng, texels[::2].shape, -usual, usual)
            values[np.abs(values) > top] /= 2
        elif 4 * top <= 2.0**high and arity == 1:
            texels[::4] = np.copysign(inputs.uniform(rng, texels[::4].shape, top, 4 * top), texels[::4])
        # The first landmarks meet themselves in every operand, the second meet each other.
        values[: 2 * len(marks)] = np.concatenate([marks, rng.permutation(marks)])
        pools.append(inputs.truncated(values, of))
    return pools


def _exponents(of: Format, reach: int | None) -> tuple[int, int]:
    return (max(-reach, of.min_exponent), reach) if reach else (of.min_exponent, of.max_exponent + 1)


def _special(rng: np.random.Generator, arity: int, count: int, of: Format, overflowing: bool) -> list[Array]:
    """Special values crossed, and then each among plain values, random subnormals and NaNs with any payload."""
    specials = inputs.specials(of)
    specials = specials if overflowing else specials[np.abs(specials) != of.largest]
    pools = []
    for crossed in inputs.crossed(*[specials] * arity):
        values = inputs.uniform(rng, count, -4, 4)
        kind = rng.integers(0, 8, count, np.uint8)
        values = np.where(kind == 0, values * np.float32(of.tiny / 4), inputs.truncated(values, of))
        values = np.where(kind == 1, (values.view(np.uint32) | np.uint32(0x7FC00000)).view(np.float32), values)
        values = np.where(kind == 2, np.resize(rng.permutation(specials), count), values)
        fixed = inputs.in_every_lane(crossed, min(4 * len(crossed) + 4, FLOAT_COUNT // 2))
        pools.append(np.concatenate([fixed, values])[:count])
    return pools


def integers(rng: np.random.Generator, of: Format, signed: bool) -> Array:
    """Every bit length, after the edges crossed."""
    if of != FP32:
        return _mediump_integers(rng, signed)
    values = rng.integers(0, 1 << 32, INTEGER_COUNT, np.uint32) >> rng.integers(0, 32, INTEGER_COUNT, np.uint32)
    values[:2048] = rng.choice(np.array(_INTEGER_EDGES, np.uint32), 2048)
    signs = rng.choice(np.array([-1, 1], np.int32), INTEGER_COUNT)
    return np.asarray(values.view(np.int32) * signs if signed else values)


def _mediump_integers(rng: np.random.Generator, signed: bool) -> Array:
    low, high = mediump_range(signed)
    values = rng.integers(low, high + 1, INTEGER_COUNT) >> rng.integers(0, 16, INTEGER_COUNT)
    values[:2048] = rng.choice(np.array([low, low + 1, 0, 1, 2, 127, 128, 255, 256, 2049, high - 1, high]), 2048)
    return values.astype(np.int32 if signed else np.uint32)


def mediump_range(signed: bool) -> tuple[int, int]:
    """The least that GLSL ES promises."""
    return (-(2**15), 2**15 - 1) if signed else (0, 2**16 - 1)


def drawn(make: Callable[[np.random.Generator, Format], list[Array]]) -> Operands:
    return lambda seed, of: make(np.random.default_rng(seed), of)
