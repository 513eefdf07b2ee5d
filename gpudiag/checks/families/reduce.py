"""Reductions along rows: long sums, and layer normalisation."""

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, combinations, setting, shapes, snippet, workload
from gpudiag.checks.families.matmul import ROUNDED_SUMS
from gpudiag.checks.kernel import limit_work, rows_step, shape_of
from gpudiag.checks.plan import Plan, Reference, Setup, Tensor
from gpudiag.checks.probe import STAGE
from gpudiag.layouts import Dense
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, either
from gpudiag.numerics.formats import FP16, FP32, MEDIUMP
from gpudiag.numerics.functions import Math

_ACCUMULATORS = {"fp32": FP32, "mediump": MEDIUMP, "fp16": FP16}
_BLOCK = 64  # as in summation/blocked.glsl
_EPSILON = 2.0**-17
# How far a sum may be off before a model notices, as a share of its terms' total size.
_BEARABLE_ERROR = 0.02

_WRONG_SUM = Topic("Sums go wrong", "Pooling, means and dot products give wrong results.", key="sums-go-wrong")
_NARROW_SUM = Topic(
    "Long sums stall or overflow in half precision",
    "A total kept in fp16 stops growing at 2,048 times its terms, and becomes infinite past 65,504.",
    quiet=True,
    key="long-sums-stall-or-overflow-in-half-precision",
)


def _over_rows(setup: Setup, shader: str, values: Array, columns: int, expect: Reference, **uniforms: float) -> Plan:
    tensors = (
        Tensor("x", Dense(values.shape, lanes=1, width=values.shape[1]), values),
        Tensor("result", Dense((len(values), columns), lanes=1, width=columns)),
    )
    return Plan(tensors, [rows_step(setup, shader, *tensors, expect, **uniforms)])


def _sum(setup: Setup) -> Plan:
    shape, accumulator = shape_of(setup, "rows x columns", 2), _ACCUMULATORS[setup["accumulator"]]
    if setup["region"] == "constant":
        values = np.broadcast_to(np.resize([32.0, 1.0], shape[0])[:, None], shape)
    else:
        values = inputs.truncated(inputs.uniform(setup.rng, shape, 0.25, 1), MEDIUMP)
        # Whole numbers add exactly, so in these rows one lost term shows.
        values[1::2] = np.ceil(values[1::2] * 3)

    def expect(m: Math, x: Bounds) -> Bounds:
        if setup["summation"] == "blocked" and accumulator != FP32:
            blocks = x.map(lambda each: np.pad(each, ((0, 0), (0, -shape[1] % _BLOCK)))).reshape(shape[0], -1, _BLOCK)
            total = m.sum(m.at(accumulator).sum(blocks, 2), 1, keepdims=True)
        else:
            total = m.at(accumulator).sum(x, 1, keepdims=True)
        return total.needing(total.ideal, _BEARABLE_ERROR * np.abs(x.ideal).sum(1, keepdims=True))

    return _over_rows(setup, "kernels/sum.glsl", values, 1, expect)


def _layer_norm(setup: Setup) -> Plan:
    rows, columns = shape_of(setup, "rows x columns", 2)
    limit_work(setup, rows * columns * columns)
    values = inputs.uniform(setup.rng, (rows, columns), -2, 2) + np.float32(100 if setup["region"] == "offset" else 0)

    def expect(m: Math, x: Bounds) -> Bounds:
        mean = m.div(m.sum(x, 1, keepdims=True), columns)
        centred = m.sub(x, mean)
        if setup["variance"] == "one_pass":
            variance = m.max(m.sub(m.div(m.dot(x, x, keepdims=True), columns), m.mul(mean, mean)), 0.0)
        else:
            variance = m.div(m.dot(m.abs(centred), m.abs(centred), keepdims=True), columns)
        scale = m.call("inversesqrt", m.add(variance, _EPSILON))
        normal = either(m.mul(centred, scale), m.sub(m.mul(x, scale), m.mul(mean, scale)))
        return normal.needing(normal.ideal, _BEARABLE_ERROR)

    return _over_rows(setup, "kernels/layer_norm.glsl", values, columns, expect, epsilon=_EPSILON)


def _sum_topic(choices: Choices) -> Topic:
    narrow_total = choices["accumulator"] != "fp32" and choices["summation"] != "blocked"
    return _NARROW_SUM if narrow_total and int(choices["shape"].split("x")[-1]) > _BLOCK else _WRONG_SUM


_SUM_AXES = {
    "accumulator": setting(*_ACCUMULATORS),
    "summation": snippet("summation", "serial"),
    "region": workload("ordinary", "constant"),
    "shape": shapes("2x4096", "4x37"),
    "stage": STAGE,
}
_SUM_SUITE: list[Choices] = [
    *({"stage": stage, "region": region} for stage in STAGE.values for region in ("ordinary", "constant")),
    {"stage": "compute", "summation": "blocked"},
    *(
        {"accumulator": accumulator, "stage": stage, **choices}
        for accumulator, stage in (("mediump", "fragment"), ("fp16", "compute"))
        for choices in ({"shape": "4x37"}, {"region": "constant"}, {"region": "constant", "summation": "blocked"})
    ),
]
_NORM_AXES = {
    "variance": snippet("variance", "two_pass"),
    "region": workload("ordinary", "offset"),
    "shape": shapes("3x67", quiet=True),
    "stage": STAGE,
}

CHECKS = [
    Check(
        name="reduce.sum",
        kind="kernel",
        build=_sum,
        axes=_SUM_AXES,
        suite=_SUM_SUITE,
        topic=_sum_topic,
        clause=ROUNDED_SUMS,
        reports=("R18",),
    ),
    Check(
        name="reduce.layer_norm",
        kind="kernel",
        build=_layer_norm,
        axes=_NORM_AXES,
        # With an offset, one_pass cancels on every GPU, which says nothing about this one.
        suite=[*combinations(_NORM_AXES, region="ordinary"), *combinations(_NORM_AXES, variance="two_pass")],
        topic=Topic(
            "Layer normalisation goes wrong",
            "Transformer models give wrong results from their first block on.",
            key="layer-normalisation-goes-wrong",
        ),
        clause="GLSL 4.60, 4.7.1: sums are correctly rounded, division is within 2.5 ULP and inversesqrt within 2.",
    ),
]
