"""pip, outside the checkout: from a built wheel, and from a git URL, which takes the last commit."""

import sys
import tempfile
from pathlib import Path

from installers.common import PROJECT, run

from verification import steps
from verification.steps import Installed, expect


def verify_source() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(sys.executable, "-m", "venv", folder / "venv")
        run(sys.executable, "-m", "build", "--outdir", folder, PROJECT, cwd=folder)  # the wheel, from the sdist
        app = Installed(str(folder / "venv/bin/gpudiag"), str(folder / "venv/bin/python"), folder)
        for source in (str(next(folder.glob("*.whl"))), f"git+{PROJECT.as_uri()}"):
            run(app.python, "-m", "pip", "install", "--no-compile", source)
            expect(Path(app.program).exists(), f"pip installs {source}")
            steps.checks(app, ("gl", "gles", "vulkan"), steps.FEW_CASES)
            done = app.run(app.program, "check", "--only", "nan.*", "--report", "r.zip", PYTHONPROFILEIMPORTTIME="1")
            imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
            qt = imported & {"PySide6", "shiboken6", "pyqtgraph"}
            expect(not done.returncode and "numpy" in imported and not qt, "check imports no Qt", qt)
            run(app.python, "-m", "pip", "uninstall", "--yes", "gpudiag")
