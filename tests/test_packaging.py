"""What can be checked without building. packaging/verify.py tries the installers themselves."""

import re
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).parent.parent
sys.path.append(str(PROJECT / "packaging"))

from installers import common, manual, pins, trim, windows  # noqa: E402


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("system", common.SYSTEMS, ids=lambda system: system.name)
def test_pins_cover_the_dependencies(system):
    pinned = pins.read_pins(system)
    for wanted in map(Requirement, pins.requirements(system)):
        pin = pinned.wheels.get(canonicalize_name(wanted.name))
        assert pin and pin.version in wanted.specifier, f"{wanted}: run `python packaging/build.py pins`"
    assert set(pinned.conda) == {spec.split("=")[0] for spec in system.conda + system.licences_only}
    assert all(re.fullmatch("[0-9a-f]{64}", pin.sha256) for pin in (pinned.conda | pinned.wheels).values())


def test_a_package_with_another_checksum_stops_the_build():
    pinned = pins.read_pins(common.LINUX).conda
    found = {name: pin.sha256 for name, pin in pinned.items()}
    pins.require_checksums(pinned, found)
    with pytest.raises(SystemExit, match="glslang"):
        pins.require_checksums(pinned, found | {"glslang": "0" * 64})


def test_gpudiag_imports_nothing_that_is_trimmed():
    source = "\n".join(path.read_text(encoding="utf-8") for path in (PROJECT / "gpudiag").rglob("*.py"))
    assert {"Core"} <= set(re.findall(r"PySide6\.Qt(\w+)", source)) <= set(trim.QT_MODULES)
    assert not set(re.findall(r"^\s*(?:from|import) (\w+)", source, re.M)) & set(trim.UNUSED_STANDARD_MODULES)


def test_trimming_knows_the_names_of_each_system(tmp_path):
    kept = {"QtGui.pyd", "Qt6Gui.dll", "Qt/lib/libQt6XcbQpa.so.6", "Qt/lib/QtGui.framework/Versions/A/QtGui"}
    kept |= {"plugins/platforms/qwindows.dll", "Qt/plugins/platforms/libqcocoa.dylib", "__init__.py"}
    dropped = {"QtQml.abi3.so", "Qt6Quick.dll", "opengl32sw.dll", "Qt/qml/x", "plugins/tls/qschannelbackend.dll"}
    for name in kept | dropped:
        common.write(tmp_path / "PySide6" / name, "")
    trim.trim_packages(tmp_path)
    assert files(tmp_path / "PySide6") == kept


def test_the_uninstaller_names_each_file_before_its_folder(tmp_path):
    common.write(tmp_path / "bin" / "python.exe", "")
    assert windows.removal_commands(tmp_path) == 'Delete "$INSTDIR\\bin\\python.exe"\nRMDir "$INSTDIR\\bin"\n'


def test_the_man_page_has_the_commands_and_their_options():
    page = manual.man_page()
    assert r".SS \&check [OPTIONS]" in page and r"\-\-report" in page
