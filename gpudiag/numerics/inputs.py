"""Seeded float32 inputs. Random values find inaccuracy; the fixed ones sit where implementations change course."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gpudiag.numerics import Array
from gpudiag.numerics.formats import FP32, Format

NON_FINITE = (np.nan, np.inf, -np.inf)


def uniform(rng: Generator, shape: int | tuple[int, ...], low: float = -1.0, high: float = 1.0) -> Array:
    return np.asarray(rng.random(shape, np.float32) * np.float32(high - low) + np.float32(low))


def binades(rng: Generator, count: int, low: int, high: int, signed: bool = True) -> Array:
    """Magnitudes from 2^low up to 2^high, the same number in each binade."""
    bits = rng.integers(0, 1 << 32, count, np.uint32) & np.uint32(0x807FFFFF if signed else 0x007FFFFF)
    exponents = rng.integers(low + 127, high + 127, count, np.uint32)
    return np.asarray(bits | exponents << np.uint32(23)).view(np.float32)


def with_neighbours(values: Array, of: Format = FP32) -> Array:
    """Each normal value, and the one on either side of it."""
    step = np.uint32(1 << (23 - of.fraction_bits))
    bits = np.asarray(values, np.float32).view(np.uint32)
    return np.concatenate([bits - step, bits, bits + step]).view(np.float32)


def landmarks(of: Format = FP32) -> Array:
    """Every power of two, whole numbers and halves, each with its neighbours; zero; both signs."""
    powers = 2.0 ** np.arange(of.min_exponent + 1, of.max_exponent + 1)
    positive = with_neighbours(np.concatenate([powers, np.arange(1, 513) / 2]), of)
    return np.concatenate([positive, -positive, np.array([0, 0, 0, 0, of.largest, -of.largest], np.float32)])


def specials(of: Format = FP32) -> Array:
    """NaN, infinities, zeros and the edges of the range, with a few plain values to cross them with."""
    step = of.tiny * of.epsilon
    positive = [0, step, of.tiny - step, of.tiny, of.tiny + step, 0.5, 1, 2, 3, of.largest, np.inf]
    return np.array([np.nan, *positive, *(-value for value in positive), -0.0], np.float32)


def crossed(*choices: Sequence[float] | Array) -> list[Array]:
    """One array for each operand, together holding every combination."""
    return list(np.array(list(itertools.product(*choices)), np.float32).T)


def in_every_lane(values: Array, count: int) -> Array:
    """Repeats values with an odd period, so that each visits all four lanes."""
    return np.resize(values if len(values) % 2 else np.append(values, values[:1]), count)


def sprinkled(rng: Generator, values: Array, extras: Sequence[float] = NON_FINITE, share: float = 0.2) -> Array:
    """A copy in which some values, and at least one, are replaced by extras in turn."""
    result = values.copy()
    places = rng.choice(values.size, max(1, int(values.size * share)), replace=False)
    result.flat[places] = np.resize(np.array(extras, values.dtype), len(places))
    return result


def truncated(values: Array, to: Format) -> Array:
    """Drops the fraction bits that a narrower format lacks, so that converting to it is exact."""
    kept = np.uint32(0xFFFFFFFF << (23 - to.fraction_bits) & 0xFFFFFFFF)
    return np.asarray(np.asarray(values, np.float32).view(np.uint32) & kept).view(np.float32)
