import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from gpudiag.cli.main import main
from gpudiag.ui.target_pool import out_of_reach


def start(**environment):
    environment = os.environ | {"GPUDIAG_EXIT_AFTER_PAINT": "1"} | environment
    command = [sys.executable, "-X", "importtime", "-m", "gpudiag"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_nothing_heavy_is_imported_before_the_first_paint():
    finished = start()
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert finished.returncode == 0 and "gpudiag.ui.gl_view" in imported
    assert not imported & {"numpy", "pyqtgraph", "moderngl"}


def test_it_opens_with_no_opengl_driver(tmp_path):
    assert start(LIBGL_DRIVERS_PATH=str(tmp_path), MESA_GL_VERSION_OVERRIDE="2.1").returncode == 0


def test_a_platform_that_will_not_start_gets_advice():
    finished = start(QT_QPA_PLATFORM="missing")
    assert finished.returncode == 2 and "libxcb-cursor0" in finished.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chek", "--json"], "Did you mean 'check'?"),
        (["gone.zip"], "no command or file named 'gone.zip'"),
        ([__file__, __file__], "opens one file"),
        ([], "no display"),
    ],
)
def test_bad_usage_is_explained(arguments, message):
    result = CliRunner(env=dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))).invoke(main, arguments)
    assert result.exit_code == 2 and message in result.output


def test_the_gpu_that_opengl_cannot_reach_on_windows_is_listed(gl):
    names = (("gl", "Iris"), ("vulkan", "Iris"), ("vulkan", "GeForce"))
    laptop = [replace(gl.info, api=api, renderer=name, software=False) for api, name in names]
    advice = out_of_reach(laptop, "win32")["gl:1"]
    assert "GeForce" in advice and "High performance" in advice
    assert not out_of_reach(laptop[:2], "win32") and not out_of_reach(laptop, "linux")
