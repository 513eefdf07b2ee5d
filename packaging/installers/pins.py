"""The exact packages in each installer, with their checksums: packaging/pins/SYSTEM.toml."""

import json
import os
import sys
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from installers.common import BUILD, PACKAGING, PROJECT, PYTHON, System, run, write

# What the solver may assume of the user's machine, whichever system it runs on.
_OLDEST = {"CONDA_OVERRIDE_GLIBC": "2.34", "CONDA_OVERRIDE_OSX": "14.0", "CONDA_OVERRIDE_WIN": "10"}


class Pin(msgspec.Struct, frozen=True, omit_defaults=True):
    version: str
    sha256: str
    build: str = ""


class Pins(msgspec.Struct, frozen=True):
    conda: dict[str, Pin]
    wheels: dict[str, Pin]


def pins_path(system: System) -> Path:
    return PACKAGING / "pins" / f"{system.name}.toml"


def read_pins(system: System) -> Pins:
    return msgspec.toml.decode(pins_path(system).read_bytes(), type=Pins)


def requirements(system: System) -> list[str]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *system.wheels]


def refresh_pins(system: System) -> None:
    conda = {}
    for specs in filter(None, (system.conda, system.licences_only)):
        solved = json.loads(_micromamba(system, BUILD / "unused", "--dry-run", "--json", *specs))["actions"]["LINK"]
        conda |= {p["name"]: Pin(p["version"], p["sha256"], p["build"]) for p in solved if p["name"] in _names(specs)}
    report = _pip(system, BUILD / "unused", "--dry-run", "--ignore-installed", "--report=-", *requirements(system))
    wheels = {
        wheel["metadata"]["name"].lower().replace("_", "-"): Pin(
            wheel["metadata"]["version"], wheel["download_info"]["archive_info"]["hashes"]["sha256"]
        )
        for wheel in json.loads(report)["install"]
    }
    lines = ["# Written by `python packaging/build.py pins`."]
    for table, pins in (("conda", conda), ("wheels", wheels)):
        lines += ["", f"[{table}]"]
        for name, pin in sorted(pins.items()):
            fields = ", ".join(f'{key} = "{value}"' for key, value in msgspec.to_builtins(pin).items())
            lines.append(f'"{name}" = {{ {fields} }}')
    write(pins_path(system), "\n".join(lines) + "\n")


def install_conda(system: System, prefix: Path) -> list[dict[str, Any]]:
    """Returns conda's record of each package. micromamba checks a download against its record, and we the record."""
    pins = read_pins(system).conda
    for group, folder in ((system.conda, prefix), (system.licences_only, prefix / "apart")):
        if specs := [f"{name}={pins[name].version}={pins[name].build}" for name in _names(group)]:
            _micromamba(system, folder, "--no-deps", "--always-copy", "--relocate-prefix", "/opt/gpudiag", *specs)
    records = [json.loads(path.read_bytes()) for path in sorted(prefix.glob("**/conda-meta/*.json"))]
    records = [record for record in records if record["name"] in pins]  # micromamba adds pip, which we leave behind
    require_checksums(pins, {record["name"]: record["sha256"] for record in records})
    return records


def require_checksums(pins: dict[str, Pin], found: dict[str, str]) -> None:
    if wrong := [name for name, pin in pins.items() if found.get(name) != pin.sha256]:
        sys.exit(f"These packages do not have their pinned checksums: {', '.join(wrong)}.")


def install_wheels(system: System, folder: Path) -> None:
    listing = BUILD / f"{system.name}.requirements.txt"
    pins = read_pins(system).wheels
    write(listing, "".join(f"{name}=={pin.version} --hash=sha256:{pin.sha256}\n" for name, pin in pins.items()))
    _pip(system, folder, "--no-deps", "--no-compile", "--require-hashes", "-r", listing)


def _names(specs: tuple[str, ...]) -> list[str]:
    return [spec.split("=")[0] for spec in specs]


def _micromamba(system: System, prefix: Path, *arguments: str) -> str:
    channel = ("--override-channels", "--channel", "conda-forge", "--platform", system.name)
    return run("micromamba", "create", "-qy", "--prefix", prefix, *channel, *arguments, env=os.environ | _OLDEST)


def _pip(system: System, folder: Path, *arguments: str | Path) -> str:
    wanted = [f"--python-version={PYTHON}", "--only-binary=:all:", *(f"--platform={tag}" for tag in system.wheel_tags)]
    return run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, *wanted, *arguments)
