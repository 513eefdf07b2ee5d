"""The Windows setup and zip, under Wine."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from installers.common import fresh, run, write

from verification import steps
from verification.steps import ODD_NAME, WORK, Installed, expect

_UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\gpudiag"
# Qt asks Windows for the accent colour through a class that Wine 8 lacks, and aborts.
_WINDOW_WITHOUT_THEME = """
from PySide6.QtGui import QGuiApplication
QGuiApplication.setDesktopSettingsAware(False)
import gpudiag.__main__
"""


def verify_windows(only: tuple[str, ...]) -> None:
    setup, archive = steps.artifact("*-setup.exe"), steps.artifact("*-windows-*.zip")
    prefix = fresh(WORK / "wine")
    # A user name outside every code page puts such letters in each path: program, temporary files, cache and log.
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES="mscoree,mshtml=")
    os.environ.update(USER=ODD_NAME, LC_ALL="C.UTF-8")
    # lavapipe's fp16 code calls the C maths library, and crashes in a process that has not loaded it, as Wine has not.
    os.environ.update(LD_PRELOAD="libm.so.6")
    with steps.virtual_screen():
        try:
            # Not through a pipe, which Wine's services would inherit and hold open.
            for command in (["wineserver", "--persistent"], ["wine", "winecfg", "-v", "win10"]):
                subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
            _setup_works(setup, prefix / "drive_c", only)
            _zip_works(archive, prefix / "drive_c")
        finally:
            run("wineserver", "--kill")  # the server of this prefix only


def _app(folder: Path, work: Path) -> Installed:
    return Installed(str(folder / "gpudiag.exe"), str(folder / "bin" / "python.exe"), work, ("wine",))


def _setup_works(setup: Path, drive: Path, only: tuple[str, ...]) -> None:
    user = drive / "users" / ODD_NAME
    folder = user / "AppData" / "Local" / "Programs" / "gpudiag"
    app = _app(folder, user)
    for _ in ("install", "upgrade"):
        done = app.run(str(setup), "/S")
    registered = not app.run("reg", "query", _UNINSTALL_KEY).returncode
    listed = any(user.rglob("Start Menu/Programs/gpudiag.lnk"))
    expect(not done.returncode and registered and listed, "silent setup, twice: Start menu and uninstall entries", done)
    steps.imports_everything(app)
    steps.checks(app, ("gl", "vulkan"), only)
    done = steps.experiment_on_vulkan(app)
    expect(
        (folder / "bin" / "glslang.exe").exists() or "glslang" in done.stdout,
        "an experiment says that glslang is missing",
        done,
    )
    done = app.run(app.program, "show", f"{ODD_NAME}.missing")
    expect(done.returncode == 2 and ODD_NAME in done.stderr, "piped text is UTF-8, and status 2 comes through", done)
    # Through `start`, the windowed program has no standard streams.
    windowed = PureWindowsPath("C:/", folder.relative_to(drive), "gpudiag-window.exe")
    steps.checks(replace(app, program=str(windowed), prefix=("wine", "start", "/wait")), ("gl",), steps.FEW_CASES)
    window = (app.python.replace("python.exe", "pythonw.exe"), "-c", _WINDOW_WITHOUT_THEME)
    steps.paints(app, *window)
    steps.screenshot(app, "wine", *window)
    _spares_a_running_copy(app, setup, folder)
    _uninstalls(app, folder, user)


def _spares_a_running_copy(app: Installed, setup: Path, folder: Path) -> None:
    before = set(folder.rglob("*"))
    with app.start(app.python, "-c", "import time; print(flush=True); time.sleep(600)") as running:
        assert running.stdout
        running.stdout.readline()
        done = app.run(str(setup), "/S")
        app.run(str(folder / "uninstall-gpudiag.exe"), "/S")
        running.kill()
    expect(done.returncode == 2 and set(folder.rglob("*")) == before, "setup and uninstall spare a running copy", done)


def _uninstalls(app: Installed, folder: Path, user: Path) -> None:
    write(folder / "mine.zip", "a report that the user saved here")
    app.run(str(folder / "uninstall-gpudiag.exe"), "/S")  # goes on from a copy, which holds our pipes until it ends
    left = [path.name for path in (*folder.iterdir(), *user.rglob("gpudiag.lnk"))]
    forgotten = app.run("reg", "query", _UNINSTALL_KEY).returncode
    expect(left == ["mine.zip"] and forgotten, "silent uninstall removes all but the user's own file", left)


def _zip_works(archive: Path, drive: Path) -> None:
    shutil.unpack_archive(archive, drive / ODD_NAME)
    steps.checks(_app(drive / ODD_NAME / "gpudiag", drive), ("gl",), steps.FEW_CASES)
