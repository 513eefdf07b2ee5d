"""The targets that this machine offers, found once and shared by every screen."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gpudiag.errors import Unavailable
from gpudiag.model.target import TargetInfo
from gpudiag.targets import discovery
from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.discovery import Found
from gpudiag.targets.registry import BACK_ENDS
from gpudiag.targets.target import Target
from gpudiag.ui.gl_view import GlView
from gpudiag.ui.tasks import in_background
from gpudiag.ui.window_target import WindowTarget

BROWSER, WINDOW = "webgl", "window"
_NO_SCOUT = "No worker process reaches the window's OpenGL driver, so shaders cannot be tried safely there."


class TargetPool(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, view: GlView | None, view_problem: str) -> None:
        super().__init__(parent)
        self.view = view
        self.ready = False
        self.unavailable: dict[str, str] = {}
        self._view_problem = view_problem
        self._opened: dict[str, Target] = {}
        self._scout_id = ""
        self._closed = False

    def targets(self) -> Mapping[str, Target]:
        """For work that never closes them."""
        return dict(self._opened)

    def discover(self) -> None:
        in_background(self, discovery.discover, self._found, lambda why: self._found(Found([], {"gl": why})))

    def open_own(self, ids: Sequence[str], browser: BrowserWait | None = None) -> Found:
        """New targets for work that is cancelled by closing them. It blocks."""
        found = discovery.open_targets([name for name in ids if name != WINDOW], browser)
        if WINDOW in ids and self.view:
            try:
                scout = discovery.open_target(self._scout_id)
                found.opened.append(WindowTarget(self.view, self._opened[WINDOW].info, scout))
            except Unavailable as reason:
                found.unavailable[WINDOW] = str(reason)
        return found

    def keep_browser(self, browser: Target | None) -> None:
        """The tab of the latest check stays open, so that its findings can be worked on."""
        if old := self._opened.pop(BROWSER, None):
            in_background(self, old.close)
        if browser:
            self._opened[BROWSER] = browser
        if self._closed:
            self.close()

    def close(self) -> None:
        self._closed = True
        while self._opened:
            self._opened.popitem()[1].close()

    def _found(self, found: Found) -> None:
        self._opened |= {target.info.id: target for target in found.opened}
        self.unavailable = found.unavailable | out_of_reach([target.info for target in found.opened], sys.platform)
        if self._closed:
            self.close()
            return
        try:
            self._opened[WINDOW] = self._window_target()
        except Unavailable as reason:
            self.unavailable[WINDOW] = str(reason)
        self.ready = True
        self.changed.emit()

    def _window_target(self) -> WindowTarget:
        workers = [target for target in self._opened.values() if target.info.api in ("gl", "gles")]
        if not self.view or not workers:
            raise Unavailable(self._view_problem or _NO_SCOUT)
        info = self.view.info()
        scout = next((target for target in workers if _same_driver(target.info, info)), None)
        if not scout:
            raise Unavailable(_NO_SCOUT)
        self._scout_id = scout.info.id
        return WindowTarget(self.view, info, scout)


def out_of_reach(infos: Sequence[TargetInfo], platform: str) -> dict[str, str]:
    """Windows gives each program one GPU for OpenGL, while Vulkan lists them all."""
    gpus = [info.renderer for info in infos if info.api == "vulkan" and not info.software]
    opengl = [info.renderer for info in infos if info.api == "gl"]
    if platform != "win32" or len(gpus) < 2 or len(opengl) != 1:
        return {}
    return {
        "gl:1": f"This computer has {' and '.join(gpus)}, but Windows lets OpenGL reach only one: now {opengl[0]}. To "
        f"switch, open Settings > System > Display > Graphics, add {Path(sys.executable).name} from gpudiag's folder, "
        "choose High performance or Power saving under Options, and start gpudiag again."
    }


def _same_driver(worker: TargetInfo, window: TargetInfo) -> bool:
    return (
        worker.renderer == window.renderer
        and worker.dialect.language == window.dialect.language
        and worker.dialect.version >= window.dialect.version
    )


def purpose(target_id: str) -> tuple[str, str]:
    """A target's everyday name, and the programs that it stands for."""
    api = target_id.partition(":")[0]
    name, _, users = (BACK_ENDS[api].stands_for if api in BACK_ENDS else target_id).partition(": ")
    return name[:1].upper() + name[1:], users
