"""Turns an accuracy rule's formula into GLSL by running it on symbols, so that CPU and GPU judge by one declaration."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gpudiag.numerics.accuracy import Formula
from gpudiag.numerics.formats import Format
from gpudiag.numerics.precision import Precision

_TEMPLATES = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "less": "({} < {})",
    "less_equal": "({} <= {})",
    "greater": "({} > {})",
    "greater_equal": "({} >= {})",
    "bitwise_and": "({} && {})",
    "absolute": "abs({})",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "sqrt": "root({})",
    "where": "({} ? {} : {})",
}


class _Symbol(NDArrayOperatorsMixin):
    def __init__(self, glsl: str) -> None:
        self.glsl = glsl

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "_Symbol":
        return _Symbol(_TEMPLATES[ufunc.__name__].format(*map(double, operands)))

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> "_Symbol":
        return self.__array_ufunc__(function, "__call__", *operands)


class _SymbolicFormat(Format):
    def ulp(self, values: Any) -> Any:
        return _Symbol(f"ulp({double(values)})")


def double(value: _Symbol | float) -> str:
    return value.glsl if isinstance(value, _Symbol) else f"{min(float(value), 1e200)!r}LF"


def traced(formula: Formula, precision: Precision) -> str:
    """An expression in the doubles x and y."""
    return double(formula(_Symbol("x"), _Symbol("y"), replace(precision, format=_SymbolicFormat(*precision.format))))
