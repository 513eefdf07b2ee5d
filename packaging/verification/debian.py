"""The .deb, in a minimal Debian 12 that has no Python. Needs root."""

import shutil
from dataclasses import replace
from pathlib import Path

from installers.common import remove, run, write

from verification import steps
from verification.steps import WORK, Installed, expect

_USER, _HOME = "1000", "/home/user"
_APT = ("apt-get", "--yes", "--no-install-recommends", "-o", "Dpkg::Options::=--force-unsafe-io")
_SETTINGS = ("PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8", "DEBIAN_FRONTEND=noninteractive")


def verify_deb(only: tuple[str, ...]) -> None:
    deb, root = steps.artifact("*.deb"), WORK / "root"
    remove([root])
    run("cp", "-a", _minimal_root(deb), root)
    run(*_inside(root), *_APT, "install", f"/tmp/{deb.name}")
    # Debian's package of the driver depends on Python, for one script, so only its files go in.
    run(*_inside(root), "sh", "-c", "dpkg-deb -x /tmp/mesa-vulkan-drivers*.deb /")
    expect(
        not any(root.glob("usr/bin/python*")) and not any(root.glob("usr/bin/glslang*")),
        "apt installed it, with no Python or SDK",
    )
    _is_complete(root)
    _works(root, only)
    run(*_inside(root), "gpudiag", "targets")  # root could write beside the program, where dpkg would not clean up
    run(*_inside(root), *_APT, "remove", "gpudiag")
    left = [path for folder in ("usr", "etc", "opt", "var") for path in (root / folder).rglob("*gpudiag*")]
    expect(not left, "removal leaves nothing outside home folders", left)
    remove([root])


def _minimal_root(deb: Path) -> Path:
    """Kept between runs, with the package's dependencies downloaded but not installed."""
    base = WORK / "minimal-root"
    if not base.exists():
        remove([draft := WORK / "draft-root"])
        run("debootstrap", "--variant=minbase", "bookworm", draft)
        draft.rename(base)
    shutil.copy("/etc/hosts", base / "etc")
    shutil.copy("/etc/resolv.conf", base / "etc")
    shutil.copy(deb, base / "tmp")
    run(*_inside(base), "apt-get", "update")
    run(*_inside(base), *_APT, "--download-only", "install", f"/tmp/{deb.name}")
    run(*_inside(base), "sh", "-c", "cd /tmp && apt-get download mesa-vulkan-drivers")
    return base


def _inside(root: Path, *options: str) -> tuple[str, ...]:
    isolation = ("--pid", "--kill-child", "--mount-proc", f"--root={root}")
    return ("unshare", *isolation, *options, "env", "-u", "TMPDIR", "HOME=/root", *_SETTINGS)


def _is_complete(root: Path) -> None:
    libraries = "find /usr/lib/gpudiag -type f -name '*.so*' -not -path '*.libs/*' -exec ldd {} +"
    missing = {line for line in run(*_inside(root), "sh", "-c", libraries).splitlines() if "not found" in line}
    expect(not missing, "Depends names every library that the package links", missing)
    share = root / "usr" / "share"
    run("desktop-file-validate", share / "applications" / "gpudiag.desktop")
    run("appstreamcli", "validate", "--no-net", *share.glob("metainfo/*gpudiag*"))
    wanted = ("man/man1/gpudiag.1.gz", "icons/hicolor/scalable/apps/gpudiag.svg", "../lib/gpudiag/licences/Qt/LGPL-3")
    expect(
        all((share / name).is_file() for name in wanted),
        "valid menu entry and AppStream data; man page, icon, licences",
    )


def _works(root: Path, only: tuple[str, ...]) -> None:
    home = root / _HOME.lstrip("/")
    run(*_inside(root), "useradd", "--uid", _USER, "--create-home", "user")
    as_user = (f"--setuid={_USER}", f"--setgid={_USER}", f"--wd={_HOME}")
    # A user's own Python settings must not reach the bundled one.
    write(home / "trap" / "numpy.py", "raise SystemExit('PYTHONPATH was obeyed')\n")
    settings = (f"HOME={_HOME}", f"PYTHONPATH={_HOME}/trap", f"PYTHONHOME={_HOME}/trap")
    app = Installed("gpudiag", "/usr/lib/gpudiag/bin/python", home, (*_inside(root, *as_user), *settings))
    offline = replace(app, prefix=(*_inside(root, "--net", *as_user), *settings))
    steps.imports_everything(offline)
    steps.checks(offline, ("gl", "gles", "vulkan"), only)
    steps.runs_experiment(offline)
    with steps.virtual_screen():
        steps.paints_in_time(app)
        steps.screenshot(app, "deb")
