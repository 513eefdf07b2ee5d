"""The licences folder: a notice that lists every component, and each one's own texts."""

import re
import shutil
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from installers.common import PROJECT, copy_into, filled, write

DEBIAN_TEXTS = Path("/usr/share/common-licenses")


def write_licences(folder: Path, conda: list[dict[str, Any]], packages: Path, extras: Path | None) -> None:
    rows = []
    for record in conda:
        rows.append((record["name"], record["version"], record["license"]))
        texts = Path(record["extracted_package_dir"], "info", "licenses")
        if texts.is_dir():  # SQLite, in the public domain, has none
            shutil.copytree(texts, folder / record["name"])
    for wheel in distributions(path=[str(packages)]):
        rows.append((wheel.name, wheel.version, _licence_name(wheel)))
        for file in wheel.files or ():
            if file.parts[0].endswith(".dist-info") and re.search(r"licen[cs]e|copying|\.spdx$", str(file), re.I):
                write(folder.joinpath(wheel.name, *file.parts[1:]), file.read_binary())
    # Qt's wheels lack the text of their licence.
    copy_into(folder / "Qt", extras / "licences" if extras else DEBIAN_TEXTS, "LGPL-3", "GPL-3")
    if extras:
        copy_into(folder / "Khronos", extras / "licences" / "Khronos", "*")
    copy_into(folder / "gpudiag", PROJECT, "LICENSE")
    table = "\n".join(f"{name:22}{version:14}{licence}" for name, version, licence in sorted(rows, key=_by_name))
    qt = next(version for name, version, _ in rows if name == "shiboken6")
    write(folder / "NOTICE.txt", filled("NOTICE.txt", components=table, qt=qt))


def _by_name(row: tuple[str, str, str]) -> str:
    return row[0].lower()


def _licence_name(wheel: Distribution) -> str:
    stated = [*wheel.metadata.get_all("License-Expression", []), *wheel.metadata.get_all("License", [])]
    classifiers = wheel.metadata.get_all("Classifier", [])
    names = [name for name in stated if "\n" not in name and name != "UNKNOWN"]  # some put the whole text there
    names += [classifier.split(" :: ")[-1] for classifier in classifiers if classifier.startswith("License")]
    return str(names[0]) if names else "see its folder"
