"""What every installed copy must do, however it got there."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click
from installers.common import PROJECT, run

WORK = PROJECT / "build" / "verification"
ODD_NAME = "Zoë's 显卡 test"
FEW_CASES = ("nan.*", "binary.minimum*", "softmax*")

_FIRST_PAINT_SECONDS = 1.5
_IMPORT_EVERYTHING = """
import importlib, pkgutil, gpudiag
for module in pkgutil.walk_packages(gpudiag.__path__, 'gpudiag.'):
    if not module.name.startswith(('gpudiag.__main__', 'gpudiag.targets.vulkan')):  # a machine may have no Vulkan
        importlib.import_module(module.name)
import bz2, lzma, pyexpat, sqlite3, zlib
"""

outcomes: list[bool] = []


def expect(holds: object, claim: str, otherwise: object = "") -> None:
    outcomes.append(bool(holds))
    click.echo(f"ok      {claim}" if holds else f"FAILED  {claim}\n{str(otherwise)[-3000:]}")


@dataclass(frozen=True)
class Installed:
    program: str
    python: str
    folder: Path  # the working directory, as we see it
    prefix: tuple[str, ...] = ()  # ends in `env` or the like where there is one
    settings: tuple[tuple[str, str], ...] = ()

    def start(self, *command: str, **settings: str) -> subprocess.Popen[str]:
        environment = os.environ | dict(self.settings) | settings
        return subprocess.Popen(
            [*self.prefix, *command],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *command: str, **settings: str) -> subprocess.CompletedProcess[str]:
        process = self.start(*command, **settings)
        try:
            out, errors = process.communicate(timeout=900)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, process.returncode, out, errors)


def imports_everything(app: Installed) -> None:
    done = app.run(app.python, "-c", _IMPORT_EVERYTHING)
    expect(not done.returncode, "every module imports, so nothing needed was trimmed", done.stderr)


def checks(app: Installed, targets: Sequence[str], only: Sequence[str] = (), driver: str = "") -> None:
    """The report is then read by the checkout's gpudiag, as a maintainer would read it."""
    report = f"{ODD_NAME}.zip"
    chosen = [*(f"--target={target}" for target in targets), *(f"--only={pattern}" for pattern in only)]
    done = app.run(app.program, "check", *chosen, "--quiet", "--report", report)
    expect((done.returncode, done.stdout) == (0, ""), "check --quiet --report is silent and ends with status 0", done)
    shown = subprocess.run(
        [sys.executable, "-m", "gpudiag", "show", app.folder / report, "--json"], capture_output=True
    )
    found = {target["id"]: target for target in json.loads(shown.stdout or "{}").get("targets", [])}
    expect(set(found) == set(targets), f"the report opens here and holds {', '.join(targets)}", shown.stderr)
    for name, target in found.items():
        verdicts = [case["verdict"] for case in target["cases"]]
        counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))
        lacks_compiler = any("glslang" in str(case) for case in target["cases"])
        right = "pass" in verdicts and not lacks_compiler and driver in target["info"]["driver"]
        expect(right, f"{name} on {target['info']['driver']}: {counts}")
    (app.folder / report).unlink(missing_ok=True)


def experiment_on_vulkan(app: Installed) -> subprocess.CompletedProcess[str]:
    """Its shaders are in no cache, so it needs glslang. It expects `vulkan` to agree with `gl`."""
    shutil.copytree(PROJECT / "docs" / "examples" / "row-mean", app.folder / "row-mean", dirs_exist_ok=True)
    return app.run(app.program, "run", "row-mean", "--target=vulkan", "--target=gl", "--json")


def runs_experiment(app: Installed) -> None:
    done = experiment_on_vulkan(app)
    cases = [case for target in json.loads(done.stdout or "{}").get("targets", []) for case in target["cases"]]
    expect([case["verdict"] for case in cases] == ["pass"] * 2, "an experiment runs on vulkan", (cases, done.stderr))


def paints(app: Installed, *command: str) -> float:
    started, used = time.perf_counter(), sum(os.times()[2:4])
    done = app.run(*command or [app.program], GPUDIAG_EXIT_AFTER_PAINT="1")
    seconds, used = time.perf_counter() - started, sum(os.times()[2:4]) - used
    expect(not done.returncode, f"the window paints and closes in {seconds:.2f} s ({used:.2f} s of CPU)", done.stderr)
    return seconds


def paints_in_time(app: Installed) -> None:
    seconds = statistics.median(paints(app) for _ in range(3))
    expect(seconds <= _FIRST_PAINT_SECONDS, f"the median, {seconds:.2f} s, is within {_FIRST_PAINT_SECONDS} s")


def screenshot(app: Installed, name: str, *command: str) -> None:
    window = app.start(*command or [app.program])
    try:
        run("timeout", "60", "xdotool", "search", "--sync", "--onlyvisible", "--name", "gpudiag")
        time.sleep(10)  # while the window looks for targets
        run("import", "-window", "root", WORK / f"{name}.png")
        expect(window.poll() is None, f"the window stays open: look at {WORK / name}.png")
    finally:
        window.kill()
        window.wait()


@contextmanager
def virtual_screen() -> Iterator[None]:
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1440x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
        try:
            yield
        finally:
            server.terminate()


def artifact(pattern: str) -> Path:
    path = max((PROJECT / "dist").glob(pattern), key=lambda path: path.stat().st_mtime, default=None)
    if not path:
        sys.exit(f"Build dist/{pattern} first.")
    click.echo(f"{path.name}, {path.stat().st_size / 1e6:.1f} MB")
    return path
