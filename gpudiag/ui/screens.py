"""The window's screens. A new one needs a line in SCREENS and an icon in resources/icons/.

A screen is imported in the background after the first paint, and built when it is first shown. It may have
`menu_actions()`, which gives its actions by menu name, `may_quit()` and `shutdown()`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtWidgets import QWidget

from gpudiag.ui.target_pool import TargetPool


@dataclass(frozen=True)
class Screen:
    title: str
    icon: str
    tip: str
    module: str
    build: Callable[[Any, TargetPool], QWidget]  # from the module


CHECK = Screen(
    "Check",
    "check",
    "Test this computer's GPUs, or read a report",
    "gpudiag.ui.check.screen",
    lambda module, pool: module.CheckScreen(pool),
)
WORKBENCH = Screen(
    "Workbench",
    "workbench",
    "Look at any case's values, and edit its shaders",
    "gpudiag.ui.workbench_screen",
    lambda module, pool: module.WorkbenchScreen(pool.targets, pool.view),
)
COMPARE = Screen(
    "Compare",
    "compare",
    "See what differs between two reports, or group a folder of them",
    "gpudiag.ui.reports.compare",
    lambda module, pool: module.CompareScreen(),
)
ACCURACY = Screen(
    "Accuracy",
    "accuracy",
    "Try every input of a function, and see its worst errors",
    "gpudiag.ui.accuracy.screen",
    lambda module, pool: module.AccuracyScreen(pool),
)
SCREENS = (CHECK, WORKBENCH, ACCURACY, COMPARE)
