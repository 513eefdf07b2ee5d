"""TensorFlow.js's packed matrix product."""

from collections.abc import Mapping

import numpy as np

from gpudiag.checks.check import Check, Topic, pairwise, shapes, snippet, workload
from gpudiag.checks.kernel import TFJS_SHAPES, TFJS_STORAGE, element_of, loaded, shape_of, tfjs_step, unless_special
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.layouts import Packed2x2
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds
from gpudiag.numerics.functions import Math
from gpudiag.numerics.products import matrix_product

BLOCK_PRODUCT = snippet("block_product", "two_statements", quiet=True)
ROUNDED_SUMS = "GLSL 4.60, 4.7.1: each product and each sum is correctly rounded, in whatever order they are taken."


def matmul_step(setup: Setup, ports: Mapping[str, Tensor], judged: bool = True) -> Step:
    """`result` is `a` times `b`, whose padding must be zero."""
    element = ports["a"].layout.element

    def expect(m: Math, a: Bounds, b: Bounds) -> Bounds:
        return matrix_product(m, loaded(a, element), loaded(b, element))

    return tfjs_step(setup, "kernels/matmul.frag", ports, expect if judged else None, title="matrix product")


def _operand(setup: Setup, shape: tuple[int, ...], first: int) -> Array:
    if setup["region"] == "counting":
        *_, rows, columns = np.indices(shape)
        return np.asarray(first + rows % 2 * 2 + columns % 2)
    values = inputs.uniform(setup.rng, shape)
    return inputs.sprinkled(setup.rng, values, share=0.01) if setup["region"] == "special" else values


def _matmul(setup: Setup) -> Plan:
    *batch, rows, shared, columns = shape_of(setup, "[batch x] rows x shared x columns", 3, 4)
    element, left, right = element_of(setup), (*batch, rows, shared), (*batch, shared, columns)
    ports = {
        "a": Tensor("a", Packed2x2(left, element), _operand(setup, left, 1), zero_padding=True),
        "b": Tensor("b", Packed2x2(right, element), _operand(setup, right, 5), zero_padding=True),
        "result": Tensor("result", Packed2x2((*batch, rows, columns), element)),
    }
    return Plan(list(ports.values()), [matmul_step(setup, ports)])


_AXES = {
    "block_product": snippet("block_product", "two_statements"),
    "shapes": TFJS_SHAPES,
    "storage": TFJS_STORAGE,
    # Counting repeats the blocks (1, 2, 3, 4) and (5, 6, 7, 8), whose product is (19, 22, 43, 50).
    "region": workload("ordinary", "counting", "special"),
    "shape": shapes("2x5x33x7", "2x8x2"),
}
_REPORTED = {"block_product": "one_statement", "region": "counting", "shape": "2x8x2", "shapes": "literals"}

CHECKS = [
    Check(
        name="matmul.packed",
        kind="kernel",
        build=_matmul,
        axes=_AXES,
        suite=pairwise(_AXES, [{}, _REPORTED]),
        topic=unless_special(
            Topic(
                "Matrix products go wrong",
                "Dense layers and attention give wrong results.",
                key="matrix-products-go-wrong",
            )
        ),
        clause=ROUNDED_SUMS,
        reports=("R22",),
    ),
]
