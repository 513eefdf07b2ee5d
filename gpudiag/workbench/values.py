"""Input values as people type them."""

import re
from typing import Any

import numpy as np

from gpudiag.errors import BadInput
from gpudiag.numerics import Array


def parse_value(text: str, dtype: np.dtype[Any]) -> Array:
    """A number, NaN, Inf or hex bits, as an array of one. Raises BadInput."""
    typed = text.strip().lower().replace("\N{MINUS SIGN}", "-").replace("∞", "inf")
    digits = 2 * dtype.itemsize
    try:
        if re.fullmatch(rf"0x[0-9a-f]{{1,{digits}}}", typed):
            return np.array([int(typed, 16)], f"u{dtype.itemsize}").view(dtype)
        with np.errstate(over="raise"):
            return np.array([float(typed) if dtype.kind == "f" else int(typed)], dtype)
    except (ValueError, OverflowError, FloatingPointError):
        if dtype.kind == "f":
            wanted = f"a number up to ±{float(np.finfo(dtype).max):.5g}, NaN, Inf, -Inf"
        else:
            wanted = f"a whole number from {np.iinfo(dtype).min} to {np.iinfo(dtype).max}"
        raise BadInput(f"“{text[:40]}” is not a value. Type {wanted}, or 0x and up to {digits} hex digits.") from None
