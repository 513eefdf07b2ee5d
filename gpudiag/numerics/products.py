"""Bounds on sums of products, such as a matrix product or a convolution, without an interval for each term."""

from collections.abc import Callable

import numpy as np

from gpudiag.numerics import Array
from gpudiag.numerics.arithmetic import Arithmetic, magnitude
from gpudiag.numerics.bounds import Bounds


def sum_of_products(
    m: Arithmetic, combine: Callable[[Array, Array], Array], a: Bounds, b: Bounds, terms: int
) -> Bounds:
    """`combine` adds up at most `terms` products of an element of each operand. The bound holds for any order."""
    a, b = m.load(a), m.load(b)
    size_a, size_b = magnitude(a), magnitude(b)
    ideal, size = combine(a.ideal, b.ideal), combine(size_a, size_b)
    # A term is rounded as a product, in each addition, and once more if a shared operand is factored out.
    growth = np.expm1((terms + 1) * np.log1p(m.format.epsilon + m.precision.slack))
    error = growth * size + 2 * terms * m.format.tiny
    if not a.is_point:
        error += combine(np.fmax(a.hi - a.lo, 0), size_b)
    if not b.is_point:
        error += combine(size_a, np.fmax(b.hi - b.lo, 0))
    free = ~(size + error <= m.format.largest)
    if a.free.any() or b.free.any():
        free |= combine(a.free * 1.0, np.ones(b.shape)) + combine(np.ones(a.shape), b.free * 1.0) > 0
    return m.result(ideal, ideal, ideal, free, np.where(np.isfinite(error), error, 0.0))


def matrix_product(m: Arithmetic, a: Bounds, b: Bounds) -> Bounds:
    return sum_of_products(m, np.matmul, a, b, a.shape[-1])
