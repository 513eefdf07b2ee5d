"""Where a specification says "inherited from" an equation, the rule covers that equation at its worst."""

import numpy as np
import pytest

from gpudiag.numerics.bounds import FAULT
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.numerics.functions import Math
from gpudiag.numerics.precision import Precision

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Worst:
    """Every operation errs as far as Vulkan lets it, up or down at random."""

    def __init__(self, of):
        self._of, self._rng = of, np.random.default_rng(0)
        self._half = of == FP16

    def _ulp(self, exact):
        return 2.0 ** (np.maximum(np.floor(np.log2(abs(exact))), self._of.min_exponent) - self._of.fraction_bits)

    def _off(self, exact, ulps=0.0, absolute=0.0):
        side = self._rng.choice([-1.0, 1.0], np.shape(exact))
        error = ulps * self._ulp(exact) + absolute
        edge = side * exact + error
        step = self._ulp(edge)
        # With no error of its own, an operation may still round either way.
        result = side * np.where(error > 0, np.floor(edge / step), np.ceil(edge / step)) * step
        return np.where(abs(exact) > self._of.largest, exact * np.inf, result)

    def add(self, a, b):
        return self._off(a + b)

    def mul(self, a, b):
        return self._off(a * b)

    def div(self, a, b):
        """The reciprocal of a huge divisor is subnormal, and may be flushed."""
        return np.where(abs(b) > 1 / self._of.tiny, 0, self._off(a / b, 2.5))

    def exp(self, x, function=np.exp):
        """The error stops growing once the result has long been zero or infinite."""
        return self._off(function(x), (1 if self._half else 3) + 2 * np.minimum(abs(x), 256))

    def log(self, x, function=np.log):
        near_one = (x >= 0.5) & (x <= 2)
        return self._off(function(x), 3 * ~near_one, near_one * 2.0 ** (-7 if self._half else -21))

    def inversesqrt(self, x):
        return self._off(x**-0.5, 2)

    def sqrt(self, x):
        return np.where(x == 0, 0, self.div(1, self.inversesqrt(x)))

    def wave(self, x, function):
        return self._off(function(x), 0, 2.0 ** (-7 if self._half else -11))

    def atan2(self, y, x):
        return self._off(np.arctan2(y, x), 5 if self._half else 4096)

    def sinh(self, x):
        return self.mul(self.add(self.exp(x), -self.exp(-x)), 0.5)

    def cosh(self, x):
        return self.mul(self.add(self.exp(x), self.exp(-x)), 0.5)

    def leg(self, x):
        return self.sqrt(self.add(1, -self.mul(x, x)))


def _by_reciprocal(w, x, sign):
    grown = w.exp(x)
    return w.div(w.add(grown, sign * w.div(1, grown)), 2)


def _tanh_by_one_exp(w, x):
    grown = w.exp(2 * x)
    return w.div(w.add(grown, -1), w.add(grown, 1))


EQUATIONS = [
    ("sqrt", lambda w, x: w.sqrt(x)),
    ("sqrt", lambda w, x: np.where(x == 0, 0, w.mul(x, w.inversesqrt(x)))),
    ("tan", lambda w, x: w.div(w.wave(x, np.sin), w.wave(x, np.cos))),
    ("asin", lambda w, x: w.atan2(x, w.leg(x))),
    ("acos", lambda w, x: w.atan2(w.leg(x), x)),
    ("sinh", lambda w, x: w.sinh(x)),
    ("sinh", lambda w, x: _by_reciprocal(w, x, -1)),
    ("cosh", lambda w, x: w.cosh(x)),
    ("cosh", lambda w, x: _by_reciprocal(w, x, 1)),
    ("tanh", lambda w, x: w.div(w.sinh(x), w.cosh(x))),
    ("tanh", _tanh_by_one_exp),
    ("asinh", lambda w, x: w.log(w.add(x, w.sqrt(w.add(w.mul(x, x), 1))))),
    ("acosh", lambda w, x: w.log(w.add(x, w.sqrt(w.add(w.mul(x, x), -1))))),
    ("atanh", lambda w, x: w.mul(w.log(w.div(w.add(1, x), w.add(1, -x))), 0.5)),
    ("atanh", lambda w, x: w.mul(w.add(w.log(w.add(1, x)), -w.log(w.add(1, -x))), 0.5)),
    ("pow", lambda w, x, y: w.exp(w.mul(y, w.log(x, np.log2)), np.exp2)),
]


def arguments(of, seed):
    """Many magnitudes, and a crowd on both sides of 1."""
    rng, count = np.random.default_rng(seed), 15_000
    near_one = 1 + rng.choice([-1, 1], count) * 2 ** rng.uniform(-of.fraction_bits - 1, 0, count)
    sizes = np.concatenate([2 ** rng.uniform(-13, 15, count), rng.uniform(0, 0.8 * of.max_exponent, count), near_one])
    values = rng.permutation(sizes) * rng.choice([-1, 1], len(sizes))
    return values.astype(np.float32 if of == FP32 else np.float16).astype(np.float64)


@pytest.mark.parametrize("of", [FP32, FP16], ids=lambda of: of.name)
@pytest.mark.parametrize(("name", "equation"), EQUATIONS, ids=[name for name, _ in EQUATIONS])
def test_the_rule_covers_its_equation_at_the_worst_permitted_errors(of, name, equation):
    m = Math(Precision(of, vulkan=True))
    operands = [arguments(of, seed) for seed in range(1 + (name == "pow"))]
    bounds = m.pow(*operands) if name == "pow" else m.call(name, *operands)
    actual = equation(Worst(of), *operands)
    assert (~bounds.free).sum() > 4000
    wrong = np.flatnonzero(bounds.grade(actual) == FAULT)
    assert not [(operands[0][at], actual[at], bounds.lo[at], bounds.hi[at]) for at in wrong[:5]], len(wrong)
