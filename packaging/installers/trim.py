"""Leaves out what gpudiag never loads."""

import re
from pathlib import Path

from installers.common import matching, remove

QT_MODULES = ("Core", "Gui", "Widgets", "OpenGL", "OpenGLWidgets", "Svg", "Test")  # pyqtgraph imports QtTest
_QT_LIBRARIES = (*QT_MODULES, "DBus", "XcbQpa", "WaylandClient")  # the rest serve the platform plugins
_QT_PLUGINS = re.compile(
    r"(lib)?(q(xcb.*|wayland|windows|cocoa|offscreen|svg|svgicon|xdgdesktopportal)|qt-plugin-wayland-egl"
    r"|xdg-shell|adwaita|bradient|(compose|ibus)platforminputcontextplugin)\.(so|dll|dylib)"
)
# Python's side of PySide6, ICU and the C++ runtime. Not opengl32sw.dll, a software driver that would hide the real one.
_QT_SUPPORT = re.compile(r".*\.py|(lib)?pyside6\.abi3\..*|libicu.*|(msvcp|vcruntime)140.*|Qt|lib|plugins|support")

UNUSED_STANDARD_MODULES = (
    *("test", "idlelib", "tkinter", "turtle", "turtledemo", "ensurepip", "venv", "lib2to3", "distutils", "pydoc_data"),
    *("site-packages", "config-3*", "curses", "_curses*", "readline", "_tkinter", "_test*", "_ctypes_test", "xx*"),
    # hashlib has implementations of its own, and nothing speaks TLS, so OpenSSL stays out.
    *("ssl", "_ssl", "_hashlib", "_crypt", "_uuid", "nis", "_msi", "msilib"),
)
_UNUSED_IN_PACKAGES = (
    *("bin", "*.dist-info/sboms", "distlib*", "numpy/f2py", "numpy/distutils", "pyqtgraph/examples"),
    *("**/tests", "**/include", "**/*.pyi", "**/*.pxd", "**/*.a", "**/*.lib", "**/*.h"),
)


def trim_standard_library(*folders: Path) -> None:
    for folder in folders:
        remove(matching(folder, *UNUSED_STANDARD_MODULES, *(f"{name}.*" for name in UNUSED_STANDARD_MODULES)))
        remove(matching(folder, "**/__pycache__", "*/test", "*/tests"))


def trim_packages(packages: Path) -> None:
    remove(matching(packages, *_UNUSED_IN_PACKAGES))
    pyside = packages / "PySide6"
    remove(path for path in matching(pyside, "*", "Qt/*", "Qt/lib/*") if not _qt_needs(path.name))
    plugins = matching(pyside, "plugins/*/*", "Qt/plugins/*/*")
    remove(path for path in plugins if not _QT_PLUGINS.fullmatch(path.name))
    remove(folder for folder in {path.parent for path in plugins} if not any(folder.iterdir()))


def _qt_needs(name: str) -> bool:
    if module := re.fullmatch(r"(?:lib)?Qt6?(\w+)\.(abi3\.so|pyd|so\.6|dll|framework)", name):
        return module[1] in (QT_MODULES if module[2] in ("abi3.so", "pyd") else _QT_LIBRARIES)
    return bool(_QT_SUPPORT.fullmatch(name))
