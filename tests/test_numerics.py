"""The interval library against MPFR: whatever a conforming machine gives is inside, and little else is."""

import operator
import random
from dataclasses import dataclass

import gmpy2
import numpy as np
import pytest

from gpudiag.numerics import inputs
from gpudiag.numerics.accuracy import RULES
from gpudiag.numerics.arithmetic import rounded
from gpudiag.numerics.bounds import FAULT, PASS, QUIRK, Bounds, either, exactly, where
from gpudiag.numerics.formats import FP16, FP32, MEDIUMP
from gpudiag.numerics.functions import Math
from gpudiag.numerics.precision import Precision

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DTYPES = {FP32: np.float32, FP16: np.float16}
MODES = (gmpy2.RoundToNearest, gmpy2.RoundToZero, gmpy2.RoundUp, gmpy2.RoundDown)
both_formats = pytest.mark.parametrize("of", DTYPES, ids=lambda of: of.name)

FUNCTIONS = {name: getattr(gmpy2, name, None) for name in RULES} | {
    "inversesqrt": lambda x: 1 / x if x == 0 else gmpy2.rec_sqrt(x),
    "reciprocal": lambda x: 1 / x,
}


@dataclass
class Machine:
    """Each operation is exact and then rounded, as IEEE 754 has it."""

    of: object
    mode: int = gmpy2.RoundToNearest
    flushes: bool = False

    def __post_init__(self):
        self._context = gmpy2.ieee(8 * DTYPES[self.of]().itemsize)
        self._context.round = self.mode

    def _flushed(self, value):
        return value * 0.0 if self.flushes and abs(value) < self.of.tiny else value

    def __call__(self, function, *operands):
        exact = [gmpy2.mpfr(self._flushed(float(each))) for each in operands]
        with gmpy2.context(self._context):
            return self._flushed(float(function(*exact)))

    def over(self, function, *arrays):
        return np.array([self(function, *operands) for operands in zip(*arrays, strict=True)])


def machines(of):
    return [Machine(of, mode, flushes) for mode in MODES for flushes in (False, True)]


def math(of):
    return Math(Precision(of, vulkan=of == FP16))


def samples(of, arity, count=300, seed=0):
    """Any bit pattern, everyday values, and the special ones (crossed, up to two operands)."""
    rng, dtype = np.random.default_rng([seed, arity]), DTYPES[of]
    specials = inputs.specials(of)
    edges = inputs.crossed(*[specials] * arity) if arity < 3 else rng.choice(specials, (arity, count))
    parts = (
        [
            np.frombuffer(rng.bytes(count * dtype().itemsize), dtype),
            rng.normal(0, 1, count),
            rng.normal(0, 30, count),
            e,
        ]
        for e in edges
    )
    return [np.concatenate([part.astype(dtype) for part in each]).astype(np.float64) for each in parts]


def around(values, of, seed=0):
    """Intervals that hold the values, but whose ideal is another member."""
    rng = np.random.default_rng(seed)
    reach = np.where(np.isfinite(values), abs(values), 0) * 2.0 ** rng.integers(-12, 1, (2, len(values)))
    lo, hi = values - reach[0], values + reach[1]
    return Bounds(lo.astype(DTYPES[of]).astype(np.float64), lo, hi, ~np.isfinite(values))


def assert_at_most(grade, bounds, actual, *operands):
    wrong = np.flatnonzero(bounds.grade(actual) > grade)[:5]
    assert not [([x[at] for x in operands], actual[at], bounds.lo[at], bounds.hi[at]) for at in wrong]


OPERATIONS = {
    "add": (2, operator.add),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "div": (2, operator.truediv),
    "min": (2, gmpy2.minnum),
    "max": (2, gmpy2.maxnum),
    "pow": (2, operator.pow),
    "atan2": (2, gmpy2.atan2),
    "less": (2, operator.lt),
    "less_equal": (2, operator.le),
    "equal": (2, operator.eq),
    "fma": (3, gmpy2.fma),
    "abs": (1, abs),
    "neg": (1, operator.neg),
    "floor": (1, gmpy2.rint_floor),
}


@both_formats
@pytest.mark.parametrize("name", [*OPERATIONS, *RULES])
def test_a_correctly_rounded_result_is_allowed_in_every_mode(of, name):
    m = math(of)
    arity, function = OPERATIONS.get(name) or (1, FUNCTIONS[name])
    reference = (lambda x: m.call(name, x)) if name in RULES else getattr(m, name)
    operands = samples(of, arity, 150)
    of_points = reference(*operands)
    of_intervals = reference(*(around(values, of, seed) for seed, values in enumerate(operands)))
    assert_at_most(PASS, of_points, Machine(of).over(function, *operands), *operands)
    for machine in machines(of):
        actual = machine.over(function, *operands)
        assert_at_most(QUIRK, of_points, actual, *operands)
        assert_at_most(QUIRK, of_intervals, actual, *operands)


def _equations(run):
    def add(a, b):
        return run(operator.add, a, b)

    def sub(a, b):
        return run(operator.sub, a, b)

    def mul(a, b):
        return run(operator.mul, a, b)

    def whole(a, b):
        return run(gmpy2.rint_floor, run(operator.truediv, a, b))

    return {
        "fma": [lambda a, b, c: add(mul(a, b), c)],
        "div": [lambda a, b: mul(a, run(operator.truediv, 1, b))],
        "mod": [
            lambda a, b: sub(a, mul(b, whole(a, b))),
            lambda a, b: run(gmpy2.fma, -b, whole(a, b), a),
            lambda a, b: mul(b, sub(run(operator.truediv, a, b), whole(a, b))),
        ],
        "mix": [
            lambda a, b, c: add(mul(a, sub(1, c)), mul(b, c)),
            lambda a, b, c: add(a, mul(sub(b, a), c)),
            lambda a, b, c: run(gmpy2.fma, b, c, run(gmpy2.fma, -a, c, a)),
            lambda a, b, c: add(a, sub(mul(b, c), mul(a, c))),
            lambda a, b, c: sub(add(a, mul(b, c)), mul(a, c)),
        ],
        "pow": [lambda a, b: run(gmpy2.exp2, mul(b, run(gmpy2.log2, a)))],
    }


@both_formats
@pytest.mark.parametrize("name", _equations(None))
def test_each_usual_form_of_an_equation_is_allowed(of, name):
    operands = samples(of, 3 if name in ("fma", "mix") else 2, 60)
    bounds = getattr(math(of), name)(*operands)
    for machine in machines(of):
        for form in _equations(machine)[name]:
            assert_at_most(QUIRK, bounds, np.array(list(map(form, *operands))), *operands)


def _added_in_any_grouping(machine, rng, terms):
    """A term is a value, or a pair to multiply, which may be fused into its addition."""
    terms = list(terms)

    def value(term):
        return machine(operator.mul, *term) if isinstance(term, tuple) else term

    while len(terms) > 1:
        first, second = (terms.pop(rng.randrange(len(terms))) for _ in range(2))
        fused = isinstance(first, tuple) and rng.random() < 0.5
        terms.append(
            machine(gmpy2.fma, *first, value(second)) if fused else machine(operator.add, value(first), value(second))
        )
    return value(terms[0])


@both_formats
@pytest.mark.parametrize("length", [1, 2, 4, 33])
def test_sums_and_dots_hold_for_any_order_and_grouping(of, length):
    rng, order = np.random.default_rng(length), random.Random(length)
    scales = np.repeat([of.tiny, of.tiny**0.5, 1, 1, 30, of.largest**0.5, of.largest / 8], 4)[:, None]
    a, b = ((rng.normal(0, 1, (len(scales), length)) * scales).astype(DTYPES[of]).astype(float) for _ in range(2))
    a[1::4], b[1::4], a[2::4] = abs(a[1::4]), abs(b[1::4]), np.rint(a[2::4])
    total, dot = math(of).sum(a, -1), math(of).dot(a, b)
    for machine in machines(of):
        sums = [_added_in_any_grouping(machine, order, row) for row in a]
        dots = [_added_in_any_grouping(machine, order, zip(*rows, strict=True)) for rows in zip(a, b, strict=True)]
        assert_at_most(QUIRK, total, np.array(sums), a)
        assert_at_most(QUIRK, dot, np.array(dots), a, b)


def test_a_sum_misses_no_term_and_whole_numbers_add_exactly():
    terms = np.random.default_rng(0).uniform(0.5, 1, (50, 500)).astype(np.float32).astype(float)
    assert (math(FP32).sum(terms, -1).grade(terms[:, 1:].sum(-1)) == FAULT).all()
    counted = math(FP32).sum(np.ones((1, 100_000)), -1)
    assert (counted.lo.tolist(), counted.hi.tolist()) == ([100_000], [100_000])


def test_narrowing_gives_either_neighbour_and_nothing_else():
    (values,) = samples(FP32, 1, 500)
    bounds = rounded(values, FP16)
    for machine in machines(FP16):
        assert_at_most(PASS, bounds, machine.over(operator.pos, values), values)
    normal = (abs(values) >= FP16.tiny) & (abs(values) <= FP16.largest)
    for mode, end in ((gmpy2.RoundDown, bounds.lo), (gmpy2.RoundUp, bounds.hi)):
        assert np.array_equal(Machine(FP16, mode).over(operator.pos, values[normal]), end[normal])


# The specifications' figures in ULPs, written out again so that the library is not compared with itself.
SPECIFIED = {
    "add": lambda of, a, b: 0,
    "mul": lambda of, a, b: 0,
    "div": lambda of, a, b: 2.5,
    "reciprocal": lambda of, a: 2.5,
    "inversesqrt": lambda of, a: 2,
    "exp": lambda of, a: (3 if of == FP32 else 1) + 2 * a,
    "exp2": lambda of, a: (3 if of == FP32 else 1) + 2 * a,
    "log": lambda of, a: 3,
    "log2": lambda of, a: 3,
}


@both_formats
@pytest.mark.parametrize("name", SPECIFIED)
@pytest.mark.parametrize("side", [-1, 1])
def test_the_specified_error_is_allowed_and_a_little_more_is_a_fault(of, name, side):
    arity, function = OPERATIONS.get(name) or (1, FUNCTIONS[name])
    operands = np.random.default_rng(0).uniform(2.1, 9, (arity, 300)).astype(DTYPES[of]).astype(float)
    exact = np.array([float(function(*map(gmpy2.mpfr, row))) for row in operands.T])
    bounds = math(of).call(name, *operands) if name in RULES else getattr(math(of), name)(*operands)
    ulp = 2.0 ** (np.floor(np.log2(exact)) - of.fraction_bits)
    ulps = SPECIFIED[name](of, *operands)
    assert (bounds.grade(exact + side * ulps * ulp * (1 - 1e-6)) == PASS).all()
    assert (bounds.grade(exact + side * (ulps + 2.01) * ulp) == FAULT).all()


@pytest.mark.parametrize(
    ("name", "x", "error"),
    [
        *[(name, 0.7, 2.0**-20) for name in ("log", "log2", "sqrt")],
        *[(name, 0.7, 2.0**-10) for name in ("sin", "cos", "asin", "acos", "atan")],
        *[(name, 0.7, 2.0**-18) for name in ("sinh", "cosh", "tanh", "asinh", "atanh")],
        ("acosh", 2.5, 2.0**-18),
        ("tan", 0.7, 2.0**-9),
    ],
)
def test_looser_bounds_are_not_boundless(name, x, error):
    x = np.array([x, x], np.float32).astype(float)
    bounds = Math(Precision(vulkan=True)).call(name, x)
    assert bounds.grade(RULES[name].exact(x) + np.array([-error, error])).tolist() == [FAULT, FAULT]


def grade_of(bounds, value):
    return int(bounds.grade(np.full(bounds.shape, value, float))[0])


def test_what_is_allowed_but_not_relied_on_is_a_quirk():
    m = math(FP32)
    for bounds, relied_on, allowed in [
        (m.mod([41.0], [41.0]), 0, 41),
        (m.call("tanh", [100.0]), 1, np.nan),
        (m.call("sin", [1.0]), np.sin(1), np.sin(1) + 2e-4),
        (m.pow([-2.0], [3.0]), -8, np.nan),
        (m.add([np.inf], [1.0]), np.inf, 0),
        (m.mul([np.nan], [0.0]), np.nan, 0),
    ]:
        assert (grade_of(bounds, relied_on), grade_of(bounds, allowed)) == (PASS, QUIRK)


def test_a_nan_from_ordinary_inputs_is_a_fault():
    m = math(FP32)
    for bounds in (m.add([1.0], [2.0]), m.call("tanh", [10.0]), m.pow([2.0], [3.0]), m.sqrt([0.0])):
        assert grade_of(bounds, np.nan) == FAULT


def test_an_undecided_condition_allows_both_sides():
    m = math(FP32)
    chosen = where(m.less(either([0.9, 0.1], [1.1, 0.2]), 1.0), [5.0, 5.0], [7.0, 7.0])
    assert (chosen.lo.tolist(), chosen.hi.tolist()) == ([5, 5], [7, 5])


def test_mediump_allows_fp16_fp32_and_the_least_precision():
    a, b = np.random.default_rng(0).uniform(-30, 30, (2, 500)).astype(np.float32)
    bounds = Math(Precision(MEDIUMP)).mul(a, b)
    least = inputs.truncated(inputs.truncated(a, MEDIUMP) * inputs.truncated(b, MEDIUMP), MEDIUMP)
    for actual in (a * b, a.astype(np.float16) * b.astype(np.float16), least):
        assert_at_most(PASS, bounds, actual.astype(float), a, b)


def test_glsl_330_promises_one_part_in_100000():
    bounds = Math(Precision(slack=1e-5)).add(exactly([1.0]), [2.0])
    assert (grade_of(bounds, 3.00002), grade_of(bounds, 3.0001)) == (PASS, FAULT)
