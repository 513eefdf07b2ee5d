"""Finding targets, and opening them by id."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib import import_module

from gpudiag.errors import BadInput, Unavailable
from gpudiag.model.target import TargetInfo, target_id
from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.registry import BACK_ENDS, NATIVE_APIS
from gpudiag.targets.target import Target
from gpudiag.targets.watched import WatchedTarget


@dataclass(frozen=True)
class Found:
    """Whoever holds an opened target closes it."""

    opened: list[Target]
    unavailable: dict[str, str]  # id: why, and what to install

    def close(self) -> None:
        for target in self.opened:
            target.close()


def open_target(name: str, browser: BrowserWait | None = None) -> Target:
    """Raises Unavailable. For `webgl` it returns only once a browser has answered."""
    api, device = _parse(name)
    if api in NATIVE_APIS:
        return WatchedTarget(api, device)
    opened: Target = import_module(BACK_ENDS[api].module).open_target(browser or BrowserWait())
    return opened


def open_targets(names: Sequence[str], browser: BrowserWait | None = None) -> Found:
    browser = browser or BrowserWait()
    canonical = list(dict.fromkeys(target_id(*_parse(name)) for name in names))
    with ThreadPoolExecutor() as pool:
        attempts = {name: pool.submit(open_target, name, browser) for name in canonical}
        try:
            while wait(attempts.values(), 0.2).not_done:  # on Windows, Ctrl+C cannot interrupt a long wait
                pass
        except KeyboardInterrupt:
            browser.cancel.set()
            raise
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


def side_by_side(targets: Sequence[Target]) -> list[list[Target]]:
    """Groups that may run at the same time. The targets within one may share a GPU, and so take turns.

    A hang or a reset under one API takes the GPU from the others too, which would then get the blame.
    """
    groups: list[list[Target]] = []
    for target in targets:
        sharing = [group for group in groups if any(_may_share_a_gpu(target.info, each.info) for each in group)]
        groups = [group for group in groups if group not in sharing]
        groups.append([*(each for group in sharing for each in group), target])
    return groups


def _may_share_a_gpu(first: TargetInfo, second: TargetInfo) -> bool:
    """Two GPUs are known to be apart only by different PCI ids."""
    ids = first.details.get("pci"), second.details.get("pci")
    return not (first.software or second.software) and (not all(ids) or ids[0] == ids[1])


def _parse(name: str) -> tuple[str, int]:
    match = re.fullmatch(r"([a-z]+)(?::(\d{1,2}))?", name.lower())
    back_end = match and BACK_ENDS.get(match[1])
    if back_end and back_end.runs_in == "window":
        raise BadInput(f"Unknown target {name!r}. It exists only inside the app: run gpudiag with no command.")
    if not match or not back_end or (match[2] and back_end.runs_in != "worker"):
        known = ", ".join(api for api, each in BACK_ENDS.items() if each.module)
        raise BadInput(f"Unknown target {name!r}. Use one of {known}; a second GPU is gl:1.")
    return match[1], int(match[2] or 0)
