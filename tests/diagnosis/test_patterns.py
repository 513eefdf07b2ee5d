import numpy as np
import pytest

from gpudiag.diagnosis.patterns import find_patterns
from gpudiag.layouts import Dense, Packed2x2
from gpudiag.model.evidence import Frame
from gpudiag.numerics.bounds import exactly

SHAPE = (15, 21)
VALUES = np.random.default_rng(0).uniform(1, 100, SHAPE).astype(np.float32)
NOISE = np.random.default_rng(1).permuted(VALUES) + np.float32(200)
ROWS, COLUMNS = np.indices(SHAPE)
POISON = np.uint32(Dense(SHAPE).poison).view(np.float32)


def tags(actual):
    layout = Packed2x2(SHAPE)
    given = Frame("a", "input", "a", layout, layout.pack(VALUES))
    output = Frame("out", "output", "out", layout, layout.pack(actual), 0, exactly(VALUES), (0,))
    return {pattern.tag: pattern.sentence for pattern in find_patterns([given, output])}


@pytest.mark.parametrize(
    ("actual", "tag", "words"),
    [
        (np.where(COLUMNS % 2, NOISE, VALUES), "lanes", "G and A"),
        (np.where(ROWS == 14, NOISE, VALUES), "edge", "last index of dimension 0"),
        (np.where((ROWS == 14) | (COLUMNS == 20), NOISE, VALUES), "edge", "padding"),
        (np.where(VALUES > 80, NOISE, VALUES), "input range", "from 80"),
        (VALUES.astype(np.float16), "half precision", "16 bits"),
        (np.where(NOISE > 290, POISON, VALUES), "unwritten", "never written"),
        (VALUES * np.float32(1.001), "inaccurate", "too large"),
        (np.full(SHAPE, np.nan), "NaN", "NaN"),
    ],
)
def test_a_pattern_is_named(actual, tag, words):
    assert words in tags(actual)[tag]


@pytest.mark.parametrize("count", [1, 3, 40])
def test_scattered_damage_has_no_pattern(count):
    for seed in range(20):
        actual = VALUES.copy()
        places = np.random.default_rng(seed).choice(actual.size, count, replace=False)
        actual.flat[places] = NOISE.flat[places]
        assert tags(actual) == {}
