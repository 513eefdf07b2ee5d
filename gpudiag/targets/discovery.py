"""Finding targets, and opening them by id."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from gpudiag.errors import BadInput, Unavailable
from gpudiag.targets.target import Target, target_id
from gpudiag.targets.watched import WatchedTarget

NATIVE_APIS = ("gl", "gles", "vulkan")

STANDS_FOR = {
    "gl": "OpenGL: desktop programs",
    "gles": "OpenGL ES: Arm Compute Library and other embedded programs",
    "vulkan": "Vulkan: ncnn, llama.cpp and other native engines",
    "webgl": "your browser: TensorFlow.js and other web apps",
    "window": "OpenGL in this app's own window",
}


@dataclass(frozen=True)
class Found:
    """Whoever holds an opened target closes it."""

    opened: list[Target]
    unavailable: dict[str, str]  # id: why, and what to install

    def close(self) -> None:
        for target in self.opened:
            target.close()


def open_target(name: str) -> Target:
    """Raises Unavailable."""
    api, device = _parse(name)
    return WatchedTarget(api, device)


def open_targets(names: Sequence[str]) -> Found:
    canonical = list(dict.fromkeys(target_id(*_parse(name)) for name in names))
    with ThreadPoolExecutor() as pool:
        attempts = {name: pool.submit(open_target, name) for name in canonical}
    found = Found([], {})
    for name, attempt in attempts.items():
        try:
            found.opened.append(attempt.result())
        except Unavailable as reason:
            found.unavailable[name] = str(reason)
    return found


def discover() -> Found:
    """Every GPU on every native API."""
    first = open_targets(NATIVE_APIS)
    # An API whose first device will not open may still have a second that does.
    counts = dict.fromkeys(first.unavailable, 2) | {target.info.id: target.info.devices for target in first.opened}
    rest = open_targets([target_id(api, device) for api, count in counts.items() for device in range(1, count)])
    listed = {name: why for name, why in rest.unavailable.items() if _parse(name)[0] not in first.unavailable}
    opened = sorted(first.opened + rest.opened, key=lambda target: NATIVE_APIS.index(target.info.api))
    return Found(opened, first.unavailable | listed)


def default_targets() -> Found:
    """Every hardware GPU, or the software drivers if there is none."""
    found = discover()
    hardware = [target for target in found.opened if not target.info.software]
    if not hardware:
        return found
    for target in found.opened:
        if target.info.software:
            target.close()
    return Found(hardware, found.unavailable)


def _parse(name: str) -> tuple[str, int]:
    match = re.fullmatch(r"(gl|gles|vulkan)(?::(\d{1,2}))?|(webgl)", name.lower())
    if not match:
        hint = "It exists only inside the app: run gpudiag with no command." if name == "window" else ""
        raise BadInput(f"Unknown target {name!r}. {hint or 'Use gl, gles, vulkan or webgl; a second GPU is gl:1.'}")
    return match[1] or match[3], int(match[2] or 0)
