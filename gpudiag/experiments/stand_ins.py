"""Targets that exist only on paper, to read a shader and find mistakes before any driver is opened."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gpudiag.errors import Unsupported
from gpudiag.model.target import Api, Dialect, TargetInfo
from gpudiag.shader.dialects import OPTIONAL_FEATURES, gl_dialect, vulkan_dialect

_Result = TypeVar("_Result")
_DIALECTS: dict[Api, Dialect] = {
    "gl": gl_dialect(False, 460, ()),
    "gles": gl_dialect(True, 320, ()),
    "vulkan": vulkan_dialect(OPTIONAL_FEATURES),
}


def on_any_target(work: Callable[[TargetInfo], _Result]) -> _Result:
    """For the first API on which `work` does not raise Unsupported. Raises the last one's."""
    *first, last = (
        TargetInfo(id=api, api=api, renderer="", vendor="", driver="", software=True, dialect=dialect)
        for api, dialect in _DIALECTS.items()
    )
    for info in first:
        with suppress(Unsupported):
            return work(info)
    return work(last)
