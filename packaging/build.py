"""Builds the installers into dist/. See docs/packaging.md."""

import hashlib
import platform
import sys
from pathlib import Path

import click
from installers.common import DIST, MACOS, SYSTEMS, write
from installers.linux import build_deb, build_portable
from installers.macos import build_macos
from installers.pins import refresh_pins
from installers.windows import build_windows

_MOST_BYTES = 80_000_000

_extras = click.option(
    "--extras",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder with Khronos' glslang and MoltenVK, and licence texts.",
)


@click.group(help=__doc__)
def build() -> None:
    DIST.mkdir(exist_ok=True)


@build.result_callback()
def _publish(artifacts: list[Path] | None) -> None:
    for artifact in artifacts or ():
        content = artifact.read_bytes()
        write(DIST / f"{artifact.name}.sha256", f"{hashlib.sha256(content).hexdigest()}  {artifact.name}\n")
        click.echo(f"{len(content) / 1e6:.1f} MB  {artifact}")
        if len(content) > _MOST_BYTES:
            sys.exit(f"A download may take at most {_MOST_BYTES / 1e6:.0f} MB.")


@build.command()
def deb() -> list[Path]:
    """The package for Debian and Ubuntu."""
    return build_deb()


@build.command()
def portable() -> list[Path]:
    """The archive for any Linux, which needs no root."""
    return build_portable()


@build.command()
@_extras
def windows(extras: Path | None) -> list[Path]:
    """The setup program and the zip."""
    return build_windows(extras)


@build.command()
@_extras
@click.option("--machine", type=click.Choice(list(MACOS)), default=platform.machine())
@click.option("--identity", default="-", help="A Developer ID in the keychain. Without one, the app is signed ad hoc.")
def macos(extras: Path | None, machine: str, identity: str) -> list[Path]:
    """The .app in a .dmg."""
    return build_macos(MACOS[machine], extras, identity)


@build.command()
def pins() -> None:
    """Pin the newest packages that pyproject.toml allows, for every system."""
    for system in SYSTEMS:
        refresh_pins(system)


if __name__ == "__main__":
    build()
