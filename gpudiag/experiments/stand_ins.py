"""Targets that exist only on paper, to read a shader and find mistakes before any driver is opened."""

from collections.abc import Callable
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


def on_any_target(work: Callable[[TargetInfo], _Result]) -> tuple[Api, _Result]:
    """The first API on which `work` does not raise Unsupported, and its result. Raises one with every API's reason."""
    reasons = []
    for api, dialect in _DIALECTS.items():
        try:
            return api, work(
                TargetInfo(id=api, api=api, renderer="", vendor="", driver="", software=True, dialect=dialect)
            )
        except Unsupported as reason:
            reasons.append(str(reason))
    raise Unsupported(" ".join(dict.fromkeys(reasons)))
