"""The folder that every installer wraps.

bin/        the interpreter, and glslang where gpudiag looks for it
python/     the standard library and the libraries that it links
packages/   gpudiag and its dependencies
licences/

The interpreter stands apart from its libraries. It searches ../lib for whatever the process loads, so in conda's own
layout the user's driver would be handed our copies in place of the system's.
"""

import compileall
import hashlib
import os
import py_compile
import shutil
import sys
from pathlib import Path

from gpudiag import __version__
from installers.common import (
    BUILD,
    PACKAGING,
    PROJECT,
    PYTHON,
    System,
    copy_into,
    fresh,
    matching,
    remove,
    run,
    this_system,
    write,
)
from installers.licences import write_licences
from installers.pins import install_conda, install_wheels, pins_path
from installers.trim import trim_packages, trim_standard_library

_LINKED = {
    "linux": ("libbz2.so.1.0", "libexpat.so.1", "libffi.so.8", "liblzma.so.5", "libsqlite3.so.0"),
    "macos": (
        "libbz2.dylib",
        "libexpat.1.dylib",
        "libffi.8.dylib",
        "liblzma.5.dylib",
        "libsqlite3*.dylib",
        "libz.1.dylib",
    ),
    "windows": ("libbz2.dll", "libexpat.dll", "ffi-8.dll", "liblzma.dll", "sqlite3.dll", "zlib.dll"),
}
_GLSLANG_LINKED = ("libglslang*.so.??", "libSPIRV-Tools.so", "libSPIRV-Tools-opt.so", "libstdc++.so.6")
# Qt needs these on X11, and a desktop that has no Qt 6 program lacks them. No driver uses them.
_XCB_HELPERS = tuple(f"libxcb-{name}.so.?" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util"))
_RUNTIME_RECIPE = ("NOTICE.txt", *(f"installers/{name}.py" for name in ("common", "licences", "pins", "tree", "trim")))


def assemble(system: System, tree: Path, extras: Path | None) -> None:
    """`extras` holds what neither conda-forge nor PyPI supplies: see docs/packaging.md."""
    remove([tree])
    shutil.copytree(_runtime(system, extras), tree, symlinks=True)
    app = fresh(BUILD / f"{system.name}.app")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", app, PROJECT)
    remove(matching(app, "bin", "*.dist-info/direct_url.json"))
    _warm_spirv(app, extras)
    _compile(app, "packages")
    shutil.copytree(app, tree / "packages", dirs_exist_ok=True)


def write_search_path(system: System, interpreter_folder: Path, tree: Path) -> None:
    """With this file beside it, Python ignores PYTHONPATH, the registry and the user's own packages."""
    folders = [*_standard_library(system, tree / "python"), tree / "packages"]
    lines = "".join(f"{os.path.relpath(folder, interpreter_folder)}\n" for folder in folders)
    name = f"python{PYTHON.replace('.', '')}" if system.family == "windows" else "python"
    write(interpreter_folder / f"{name}._pth", lines.replace("/", "\\") if system.family == "windows" else lines)


def _runtime(system: System, extras: Path | None) -> Path:
    """All but gpudiag itself, kept until the pins, the recipe or the extras change."""
    recipe = [pins_path(system), *(PACKAGING / name for name in _RUNTIME_RECIPE)]
    recipe += sorted(path for path in extras.rglob("*") if path.is_file()) if extras else []
    key = hashlib.sha256(b"".join([__version__.encode(), *(path.read_bytes() for path in recipe)])).hexdigest()[:12]
    runtime = BUILD / f"{system.name}.runtime-{key}"
    if not runtime.exists():
        remove(BUILD.glob(f"{system.name}.runtime-*"))
        draft = fresh(BUILD / f"{system.name}.draft")
        _build_runtime(system, draft, extras)
        draft.rename(runtime)
    return runtime


def _build_runtime(system: System, tree: Path, extras: Path | None) -> None:
    prefix, packages = BUILD / f"{system.name}.conda", tree / "packages"
    remove([prefix])
    records = install_conda(system, prefix)
    install_wheels(system, packages)
    write_licences(tree / "licences", records, packages, extras)
    if system.family == "windows":
        copy_into(tree / "launchers", packages / "distlib", "t64.exe", "w64.exe")
    trim_packages(packages)
    _copy_python(system, prefix, tree)
    if system.family == "linux":
        copy_into(packages / "PySide6" / "Qt" / "lib", prefix / "lib", *_XCB_HELPERS)
        # Apart from the interpreter, so that no driver meets its SPIRV-Tools or the newer libstdc++ that it needs.
        copy_into(tree / "glslang" / "bin", prefix / "bin", "glslang")
        copy_into(tree / "glslang" / "lib", prefix / "lib", *_GLSLANG_LINKED)
        (tree / "bin" / "glslang").symlink_to("../glslang/bin/glslang")
        run("strip", "--strip-debug", tree / "bin" / "python", *matching(tree, "python/**/*.so*", "glslang/lib/*"))
    elif extras:
        copy_into(tree / "bin", extras / system.family, "glslang*")
        for program in matching(tree / "bin", "glslang*"):
            program.chmod(0o755)
    for folder in ("python", "packages"):
        _compile(tree / folder, folder)
    remove([prefix])


def _standard_library(system: System, prefix: Path) -> tuple[Path, Path]:
    """Its modules in Python, and its extensions."""
    if system.family == "windows":
        return prefix / "Lib", prefix / "DLLs"
    return prefix / "lib" / f"python{PYTHON}", prefix / "lib" / f"python{PYTHON}" / "lib-dynload"


def _copy_python(system: System, prefix: Path, tree: Path) -> None:
    trim_standard_library(*_standard_library(system, prefix))
    for folder in _standard_library(system, prefix):
        shutil.copytree(folder, tree / "python" / folder.relative_to(prefix), dirs_exist_ok=True)
    if system.family == "windows":
        copy_into(tree / "bin", prefix, "python*.exe", "python*.dll", "vcruntime140*.dll", "msvcp140.dll")
        copy_into(tree / "bin", prefix / "Library" / "bin", *_LINKED[system.family])
    else:
        write(tree / "bin" / "python", (prefix / "bin" / f"python{PYTHON}").read_bytes(), 0o755)
        copy_into(tree / "python" / "lib", prefix / "lib", *_LINKED[system.family])
    write_search_path(system, tree / "bin", tree)


def _compile(folder: Path, shown_as: str) -> None:
    """Unchecked, because archives change file times, and an installed folder is read-only."""
    if not sys.version.startswith(f"{PYTHON}."):
        sys.exit(f"Build with Python {PYTHON}: the installers carry its bytecode.")
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(folder, ddir=shown_as, quiet=1, force=True, invalidation_mode=unchecked):
        sys.exit(f"{folder} holds a module that does not compile.")


def _warm_spirv(app: Path, extras: Path | None) -> None:
    """Compiles the built-in Vulkan shaders ahead, with the glslang that the installers carry."""
    kept = BUILD / "spirv"  # between builds, since there are hundreds
    host = _runtime(this_system(), None if sys.platform == "linux" else extras)
    search = os.pathsep.join([str(host / "bin"), *os.get_exec_path()])
    run(sys.executable, "-B", "-m", "gpudiag.cli.warm", kept, "--diagnosis", cwd=app, env=os.environ | {"PATH": search})
    shutil.copytree(kept, app / "gpudiag" / "resources" / "spirv", dirs_exist_ok=True)
