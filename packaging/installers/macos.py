"""The .app, and on a Mac its signature and its .dmg."""

import plistlib
import sys
from pathlib import Path

from gpudiag import __version__
from installers.common import BUILD, DIST, PACKAGING, System, filled, fresh, run, write
from installers.icon import render_icon
from installers.tree import assemble, write_search_path

_INFO = {
    "CFBundleName": "gpudiag",
    "CFBundleIdentifier": "org.gpudiag.gpudiag",
    "CFBundleExecutable": "gpudiag",
    "CFBundleIconFile": "gpudiag.icns",
    "CFBundlePackageType": "APPL",
    "CFBundleVersion": __version__,
    "CFBundleShortVersionString": __version__,
    "LSApplicationCategoryType": "public.app-category.developer-tools",
    "LSMinimumSystemVersion": "14.4",  # Qt's
    "NSHighResolutionCapable": True,
}
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # thin, universal


def build_macos(system: System, extras: Path | None, identity: str) -> list[Path]:
    volume = fresh(BUILD / "macos")
    app = volume / "gpudiag.app"
    _bundle(system, app / "Contents", extras)
    if sys.platform != "darwin":
        sys.exit(f"Assembled {app}. Signing it and making the .dmg need a Mac.")
    _sign(app, identity)
    (volume / "Applications").symlink_to("/Applications")
    image = DIST / f"{system.stem}.dmg"
    run("hdiutil", "create", "-ov", "-volname", "gpudiag", "-srcfolder", volume, "-format", "ULMO", image)
    if identity != "-":
        run("codesign", "--sign", identity, "--timestamp", image)
    return [image]


def _bundle(system: System, contents: Path, extras: Path | None) -> None:
    tree, programs = contents / "Resources", contents / "MacOS"
    assemble(system, tree, extras)
    # macOS takes the name and icon of a process from the bundle whose MacOS folder holds its program.
    (tree / "bin").rename(programs)
    write_search_path(system, programs, tree)
    (programs / "python._pth").rename(tree / "python._pth")  # codesign takes every file in MacOS for a program
    (programs / "python._pth").symlink_to("../Resources/python._pth")
    write(programs / "gpudiag", filled("launcher.sh", python="python"), 0o755)
    if extras:
        # MoltenVK is a whole Vulkan, so it needs no loader. The interpreter searches ../lib for this name.
        write(contents / "lib" / "libvulkan.dylib", (extras / "macos" / "libMoltenVK.dylib").read_bytes(), 0o755)
    render_icon(tree / "gpudiag.icns", 512)
    write(contents / "Info.plist", plistlib.dumps(_INFO))


def _sign(app: Path, identity: str) -> None:
    """The identity `-` signs ad hoc, without which Apple's processors run nothing."""
    hardened = ("--timestamp", "--options", "runtime", "--entitlements", PACKAGING / "macos" / "entitlements.plist")
    sign = ("codesign", "--force", "--sign", identity, *(() if identity == "-" else hardened))
    files = [path for path in app.rglob("*") if path.is_file() and not path.is_symlink()]
    run(*sign, *(path for path in files if path.read_bytes().startswith(_MACH_O)))
    run(*sign, app)
