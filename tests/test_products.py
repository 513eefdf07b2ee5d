import numpy as np
import pytest

from gpudiag.numerics.bounds import FAULT, PASS, QUIRK, exactly
from gpudiag.numerics.formats import FP16, FP32
from gpudiag.numerics.functions import Math
from gpudiag.numerics.precision import Precision
from gpudiag.numerics.products import matrix_product


@pytest.mark.parametrize(("float_format", "dtype"), [(FP32, np.float32), (FP16, np.float16)])
def test_the_bound_holds_for_any_order_but_not_for_a_lost_term(float_format, dtype):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0.5, 1, (6, 20)).astype(dtype), rng.uniform(0.5, 1, (20, 5)).astype(dtype)
    bounds = matrix_product(Math(Precision(float_format)), exactly(a), exactly(b))
    terms = a.T[:, :, None] * b[:, None, :]
    for _ in range(50):
        assert not bounds.grade(sum(rng.permutation(terms))).any()
    assert (bounds.grade(sum(terms[1:])) == FAULT).mean() > 0.9


def test_an_infinity_frees_only_the_results_that_it_reaches():
    with np.errstate(all="ignore"):
        bounds = matrix_product(Math(Precision()), exactly([[np.inf, 1], [1, 1]]), exactly(np.ones((2, 1))))
    assert bounds.grade(np.array([[np.inf], [2]])).tolist() == [[PASS], [PASS]]
    assert bounds.grade(np.zeros((2, 1))).tolist() == [[QUIRK], [FAULT]]
