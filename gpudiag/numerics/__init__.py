"""Float formats, acceptance intervals and input generators, all on numpy arrays."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
