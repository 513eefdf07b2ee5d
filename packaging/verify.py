"""Tries the installers in dist/ as their users would. See docs/packaging.md."""

import json
import sys
from pathlib import Path

import click
from installers.common import fresh
from verification import steps
from verification.debian import verify_deb
from verification.portable import verify_portable
from verification.source import verify_source
from verification.wine import verify_windows

_only = click.option("--only", multiple=True, metavar="PATTERN", help="Check these cases, not the whole suite.")


@click.group(help=__doc__)
def verify() -> None:
    steps.WORK.mkdir(parents=True, exist_ok=True)


@verify.result_callback()
def _conclude(_: None) -> None:
    click.echo(f"{steps.outcomes.count(True)} passed, {steps.outcomes.count(False)} failed")
    sys.exit(not all(steps.outcomes))


@verify.command()
@_only
def deb(only: tuple[str, ...]) -> None:
    """Install, use and remove the .deb in a minimal Debian root. Needs root."""
    verify_deb(only)


@verify.command()
@click.option("--mesa", type=click.Path(exists=True, path_type=Path), help="A conda environment that has Mesa 26.")
def portable(mesa: Path | None) -> None:
    """Run the archive from an awkward path, on Mesa 26."""
    verify_portable(mesa)


@verify.command()
@_only
def windows(only: tuple[str, ...]) -> None:
    """Install, use and uninstall the setup under Wine, and run the zip."""
    verify_windows(only)


@verify.command()
def source() -> None:
    """Install a wheel and a git URL with pip, outside the checkout."""
    verify_source()


@verify.command()
@click.argument("program", type=click.Path(exists=True, resolve_path=True))
@click.argument("python", type=click.Path(exists=True, resolve_path=True))
def installed(program: str, python: str) -> None:
    """Smoke-test a copy that is installed on this machine, which may have no GPU."""
    app = steps.Installed(program, python, fresh(steps.WORK / "installed"))
    steps.imports_everything(app)
    steps.paints(app)
    done = app.run(python, "-c", _COMPILE_A_SHADER)
    steps.expect(not done.returncode, "its glslang compiles a shader", done.stderr)
    # Somebody else's machine may lack a driver, or have a faulty one. Neither is the installer's doing.
    only = (f"--only={pattern}" for pattern in steps.FEW_CASES)
    done = app.run(program, "check", *only, "--json", "--report", "report.zip")
    cases = [case for target in json.loads(done.stdout)["targets"] for case in target["cases"]]
    steps.expect(all(case["verdict"] != "error" for case in cases), f"check ran {len(cases)} cases with no error", done)
    steps.expect((app.folder / "report.zip").exists(), "it wrote a report")
    click.echo(app.run(program, "targets").stdout)


_COMPILE_A_SHADER = "from gpudiag.shader.spirv.compile import compiled; compiled('#version 450\\nvoid main() {}')"

if __name__ == "__main__":
    verify()
