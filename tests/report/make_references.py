"""`python -m tests.report.make_references` measures the profiles in resources/references/ on the drivers at hand."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import msgspec

from gpudiag.diagnosis.references import REFERENCES, reference_of
from gpudiag.model.results import Report, TargetReport
from gpudiag.report.archive.reading import read_report
from gpudiag.wording import tally

_MESA_RUNS = {"llvmpipe": ("gl", "gles"), "lavapipe": ("vulkan",)}


def _measured(targets: tuple[str, ...], **variables: str) -> Report:
    command = [sys.executable, "-m", "gpudiag", "check", "--json", *(f"--target={name}" for name in targets)]
    # Two versions of Mesa that share a cache folder crash each other.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | variables | {"MESA_SHADER_CACHE_DIR": cache}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
    return msgspec.json.decode(done.stdout, type=Report)


def _store(report: Report, name: str) -> None:
    for missing, reason in report.untested.items():
        click.echo(f"{name} has no {missing}: {reason}")
    for target in report.targets:
        full_name = _with_mesa_version(name, target)
        if broken := [case.id for case in target.cases if case.verdict == "error" or "cancelled" in case.reason]:
            raise click.ClickException(f"{full_name} on {target.id} did not finish {broken[0]}.")
        stem = re.sub(r"[^a-z0-9.]+", "-", f"{full_name} {target.info.api}".lower())
        reference = reference_of(target, full_name, report.version)
        (REFERENCES / f"{stem}.json").write_bytes(msgspec.json.format(msgspec.json.encode(reference), indent=1) + b"\n")
        click.echo(f"{stem}.json: {tally(target)} on {target.renderer}")


def _with_mesa_version(name: str, target: TargetReport) -> str:
    mesa = re.search(r"Mesa (\d+)", target.info.driver)
    return f"{name} {mesa[1]}" if mesa else name


def _mesa_variables(prefix: Path) -> dict[str, str]:
    return {
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(next(prefix.glob("share/glvnd/egl_vendor.d/*mesa.json"))),
        "VK_ICD_FILENAMES": str(next(prefix.glob("share/vulkan/icd.d/lvp*.json"))),
    }


@click.command()
@click.option("--mesa", type=click.Path(exists=True, path_type=Path), help="Also measure the Mesa under this prefix.")
@click.option("--add", type=(str, Path), metavar="NAME REPORT", help="Only add a report or `check --json` output.")
def main(mesa: Path | None, add: tuple[str, Path] | None) -> None:
    """Measures the system's Mesa software drivers, and SwiftShader in Chromium."""
    REFERENCES.mkdir(exist_ok=True)
    if add:
        _store(read_report(add[1]), add[0])
        return
    for variables in ({}, *([_mesa_variables(mesa)] if mesa else [])):
        for name, targets in _MESA_RUNS.items():
            _store(_measured(targets, LIBGL_ALWAYS_SOFTWARE="1", **variables), name)
    _store(_measured(("gl",), LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="softpipe"), "softpipe")
    _store(_measured(("webgl",), BROWSER=f"{shlex.quote(sys.executable)} -m tests.browser %s"), "SwiftShader")


if __name__ == "__main__":
    main()
