"""The per-user setup program and the portable zip. They build on Linux as well as on Windows."""

import io
import shutil
import sys
import zipfile
from pathlib import Path, PureWindowsPath

from gpudiag import __version__
from installers.common import BUILD, DIST, PACKAGING, WINDOWS, fresh, kilobytes, remove, run, write
from installers.icon import render_icon
from installers.tree import assemble

# Program: distlib's launcher for it, and the interpreter.
_PROGRAMS = {"gpudiag.exe": ("t64.exe", "python.exe"), "gpudiag-window.exe": ("w64.exe", "pythonw.exe")}


def build_windows(extras: Path | None) -> list[Path]:
    tree = fresh(BUILD / "windows") / "gpudiag"
    assemble(WINDOWS, tree, extras)
    for program, (launcher, interpreter) in _PROGRAMS.items():
        write(tree / program, (tree / "launchers" / launcher).read_bytes() + _script(interpreter), 0o755)
    remove([tree / "launchers"])
    render_icon(tree / "gpudiag.ico", 256)
    archive = shutil.make_archive(str(DIST / WINDOWS.stem), "zip", tree.parent, tree.name)
    return [_setup(tree), Path(archive)]


def _script(interpreter: str) -> bytes:
    """What a launcher runs: a shebang line and a zip, at its own end."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr(zipfile.ZipInfo("__main__.py"), "import gpudiag.__main__\n")
    return f"#!<launcher_dir>\\bin\\{interpreter}\n".encode() + script.getvalue()


def _setup(tree: Path) -> Path:
    setup, removal = DIST / f"{WINDOWS.stem}-setup.exe", tree.parent / "removal.nsh"
    write(removal, removal_commands(tree))
    values = {"VERSION": __version__, "TREE": tree, "REMOVAL": removal, "OUTPUT": setup, "KILOBYTES": kilobytes(tree)}
    values["PYTHON_DLL"] = next(tree.glob("bin/python3?*.dll")).name
    # NSIS for Windows comes with 32-bit stubs only. Debian's has 64-bit ones, which run on a Wine with no 32-bit half.
    values["TARGET"] = "x86-unicode" if sys.platform == "win32" else "amd64-unicode"
    defines = (f"-D{name}={value}" for name, value in values.items())
    run("makensis", "-V2", "-WX", *defines, PACKAGING / "windows" / "setup.nsi")
    return setup


def removal_commands(tree: Path) -> str:
    """Names each file, so that whatever else the user keeps in the folder survives."""
    return "".join(
        f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{PureWindowsPath(path.relative_to(tree))}"\n'
        for path in sorted(tree.rglob("*"), reverse=True)
    )
