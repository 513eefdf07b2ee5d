"""TensorFlow.js's packed argMin and argMax, along the last dimension."""

import math
from functools import partial

import numpy as np

from gpudiag.checks.check import Check, Choices, Topic, setting, shapes, workload
from gpudiag.checks.families.nan import MISSED_NAN, NAN_TEST
from gpudiag.checks.kernel import TFJS_SHAPES, TFJS_STORAGE, element_of, loaded, shape_of, tfjs_step, unless_special
from gpudiag.checks.plan import Plan, Setup, Step, Tensor
from gpudiag.layouts import Packed2x2
from gpudiag.numerics import Array, inputs
from gpudiag.numerics.bounds import Bounds, anything, exactly, where
from gpudiag.numerics.functions import Math

_LAST_EXACT_HALF = 2048

_WRONG = Topic(
    "argMin or argMax picks the wrong index",
    "A classifier or a decoder reports the wrong class or token.",
    key="argmin-or-argmax-picks-the-wrong-index",
)
_ROUNDED = Topic(
    "fp16 textures cannot hold indices past 2,048",
    "With fp16 textures, argMax over more than 2,049 classes can point at a neighbour of the right one.",
    quiet=True,
    key="fp16-textures-cannot-hold-indices-past-2-048",
)


def windows(length: int) -> list[int]:
    """How many candidates each pass reduces to one."""
    window = length if length <= 30 else next(n for n in range(math.isqrt(length), length + 1) if length % n == 0)
    return [window] if window == length else [window, *windows(length // window)]


def _best(x: Bounds, candidates: Array, window: int, sign: int) -> Bounds:
    """The winner of each window of candidate indices.

    The search starts from the element at the window's own position. The first of equal values wins, a NaN candidate
    never does, and a NaN at the start is never replaced. So numpy's argmax agrees only where there is no NaN.
    """
    rows, count = candidates.shape[:-1], candidates.shape[-1] // window
    starts = np.broadcast_to(np.arange(count)[:, None] * window, (*rows, count, 1))
    indices = np.concatenate([starts, candidates.reshape(*rows, count, window)], -1)
    in_range = (indices >= 0) & (indices < x.shape[-1])
    safe = np.where(in_range, indices, 0).astype(int)
    seen = x.map(lambda values: np.take_along_axis(values[..., None, :], safe, -1))
    winner = np.where(np.isnan(seen.ideal), -np.inf, sign * seen.ideal).argmax(-1)
    winner[np.isnan(seen.ideal[..., 0])] = 0
    index = np.take_along_axis(safe, winner[..., None], -1)[..., 0]
    best = exactly(index).freed((seen.free | (seen.lo != seen.hi)).any(-1)).needing(index)
    return where(in_range.all(-1), best, anything())


def _values(setup: Setup, shape: tuple[int, ...], sign: int) -> Array:
    levels = 3 if setup["region"] == "ties" else 1000
    x = setup.rng.integers(-levels, levels, shape).astype(np.float32) / 16
    # The furthest winner that there can be.
    x.flat[shape[-1] - 1] = sign * 100
    return inputs.sprinkled(setup.rng, x, share=0.1) if setup["region"] == "special" else x


def _overflows_indices(length: int, storage: str) -> bool:
    return storage == "fp16" and length - 1 > _LAST_EXACT_HALF


def _argminmax(sign: int, setup: Setup) -> Plan:
    shape, element = shape_of(setup, "3 to 6 dimensions", 3, 4, 5, 6), element_of(setup)
    rows, length = shape[:-1], shape[-1]
    every_index = np.broadcast_to(np.arange(length), shape)
    source = Tensor("x", Packed2x2(shape, element), _values(setup, shape, sign))
    tensors, count = [source], length
    steps: list[Step] = []

    def first(m: Math, x: Bounds, *, window: int, written: tuple[int, ...]) -> Bounds:
        return _best(loaded(x, element), every_index, window, sign).reshape(*written)

    def later(m: Math, x: Bounds, indices: Bounds, *, window: int, written: tuple[int, ...]) -> Bounds:
        return _best(loaded(x, element), np.floor(indices.ideal + 0.5), window, sign).reshape(*written)

    def whole(m: Math, x: Bounds) -> Bounds:
        x, best = loaded(x, element), exactly(every_index)
        for window in windows(length):
            best = _best(x, best.ideal, window, sign).freed(best.free.any(-1, keepdims=True))
        return best.reshape(*rows).freed(_overflows_indices(length, setup["storage"]))

    for number, window in enumerate(windows(length), 1):
        count //= window
        written = (*rows, count) if count > 1 else rows
        result = Tensor(f"indices_{number}" if count > 1 else "result", Packed2x2(written, element))
        step = tfjs_step(
            setup,
            "kernels/argminmax.frag",
            {"x": source, "result": result} | ({"indices": tensors[-1]} if steps else {}),
            partial(later if steps else first, window=window, written=written),
            title=f"best of {window}",
            sizes={"window": (window, count, 0, 0)},
            constants={"pass": "later" if steps else "first", "beats": "greaterThan" if sign > 0 else "lessThan"},
        )
        tensors.append(result)
        steps.append(step)
    return Plan(tensors, steps, whole)


def _topic(choices: Choices) -> Topic:
    length = int(choices["shape"].split("x")[-1])
    if _overflows_indices(length, choices["storage"]):
        return _ROUNDED
    return unless_special(_WRONG, MISSED_NAN)(choices)


_AXES = {
    "nan_test": NAN_TEST,
    "select": setting("float", "bool", quiet=True),
    "shapes": TFJS_SHAPES,
    "storage": TFJS_STORAGE,
    "region": workload("ordinary", "ties", "special"),
    # Ranks 3 to 6 in two passes or one, then three passes and indices past 2,048.
    "shape": shapes("3x5x35", "2x3x3x31", "1x3x2x3x7", "2x1x2x3x3x11", "1x3x2100"),
}
_SUITE: list[Choices] = [
    *({"region": region} for region in _AXES["region"].values),
    {"shape": "2x3x3x31", "region": "ties"},
    {"shape": "1x3x2x3x7", "region": "special"},
    {"shape": "2x1x2x3x3x11"},
]
# Each of these is compiled afresh, and argMin differs by one word.
_VARIANTS: list[Choices] = [
    {"shape": "1x3x2100"},
    {"shape": "1x3x2100", "storage": "fp16"},
    {"shape": "2x3x3x31", "shapes": "literals"},
    {"shape": "2x3x3x31", "nan_test": "bits", "region": "special", "select": "bool"},
]

CHECKS = [
    Check(
        name=f"argminmax.{name}",
        kind="kernel",
        build=partial(_argminmax, sign),
        axes=_AXES,
        suite=_SUITE + variants,
        topic=_topic,
        clause="GLSL 4.60, 4.7.1: comparisons are exact, and so is arithmetic whose result a float can hold.",
    )
    for name, sign, variants in (("argmax", 1, _VARIANTS), ("argmin", -1, []))
]
