"""The .deb and the portable archive."""

import gzip
import hashlib
import os
from email.utils import formatdate
from pathlib import Path

from gpudiag import __version__
from installers.common import BUILD, DIST, LINUX, PACKAGING, PROJECT, copy_into, filled, fresh, kilobytes, run, write
from installers.icon import ICON, render_icon
from installers.manual import man_page
from installers.tree import assemble

_APP_ID = "org.gpudiag.gpudiag"
_XZ_LEVEL = 3  # higher ones take several times as long to save a tenth


def build_deb() -> list[Path]:
    root = fresh(BUILD / "deb")
    _tree(root / "usr/lib/gpudiag")
    (root / "usr/bin").mkdir()
    (root / "usr/bin/gpudiag").symlink_to("../lib/gpudiag/gpudiag")
    _desktop_files(root / "usr/share")
    files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    sums = (f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(root)}\n" for path in files)
    write(root / "DEBIAN/md5sums", "".join(sums))
    write(root / "DEBIAN/control", filled("linux/control", kilobytes=kilobytes(root)))
    run("chmod", "-R", "u=rwX,go=rX", root)
    deb = DIST / f"gpudiag_{__version__}_amd64.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{_XZ_LEVEL}", "--build", root, deb)
    return [deb]


def build_portable() -> list[Path]:
    tree = fresh(BUILD / "portable") / LINUX.stem
    _tree(tree)
    archive = DIST / f"{LINUX.stem}.tar.xz"
    plain = ("--owner=0", "--group=0", "--mode=u=rwX,go=rX", "--sort=name")
    run("tar", *plain, "-cJf", archive, tree.name, cwd=tree.parent, env=os.environ | {"XZ_OPT": f"-T0 -{_XZ_LEVEL}"})
    return [archive]


def _tree(tree: Path) -> None:
    assemble(LINUX, tree, None)
    write(tree / "gpudiag", filled("launcher.sh", python="bin/python"), 0o755)


def _desktop_files(share: Path) -> None:
    copy_into(share / "applications", PACKAGING / "linux", "gpudiag.desktop")
    copy_into(share / "metainfo", PACKAGING / "linux", f"{_APP_ID}.metainfo.xml")
    copy_into(share / "icons/hicolor/scalable/apps", ICON.parent, ICON.name)
    render_icon(share / "icons/hicolor/128x128/apps/gpudiag.png", 128)
    write(share / "man/man1/gpudiag.1.gz", gzip.compress(man_page().encode(), mtime=0))
    notice = "\nThe bundled components and their licences are in /usr/lib/gpudiag/licences; start with NOTICE.txt.\n"
    write(share / "doc/gpudiag/copyright", (PROJECT / "LICENSE").read_text(encoding="utf-8") + notice)
    changelog = filled("linux/changelog", date=formatdate(localtime=True))
    write(share / "doc/gpudiag/changelog.gz", gzip.compress(changelog.encode(), mtime=0))
