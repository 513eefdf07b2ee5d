"""Real shaders, as they are: through `gpudiag run`, and in the window. Needs a display."""

import gc
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

from benchmarks.processes import GPUDIAG, timed
from benchmarks.workbench import WINDOW, wait_for
from gpudiag.experiments.bare import propose
from gpudiag.experiments.sources import Flags
from gpudiag.targets.discovery import open_target
from gpudiag.ui import theme
from gpudiag.ui.workbench_screen import WorkbenchScreen
from tests.interop.conftest import LLAMA_CPP_PYTHON, NCNN, source_of

_FLOATS = dict.fromkeys(("A_TYPE", "B_TYPE", "D_TYPE", "FLOAT_TYPE"), "float")


def shaders() -> dict[Path, Flags]:
    ncnn = source_of("ncnn", NCNN) / "src/layer/vulkan/shader"
    llama = source_of("llama-cpp-python", LLAMA_CPP_PYTHON) / "vendor/llama.cpp/ggml/src/ggml-vulkan/vulkan-shaders"
    # The second includes 2,000 lines of types and tables.
    return {ncnn / "tanh.comp": Flags(), llama / "silu_back.comp": Flags(_FLOATS)}


def on_the_command_line(shader: Path, flags: Flags) -> None:
    defines = [f"-D{name}={value}" for name, value in flags.defines.items()]
    run = timed([*GPUDIAG, "run", shader, *defines, "--target", "vulkan", "--json"], runs=5)
    assert run.cases()[0]["hash"]
    start = timed([*GPUDIAG, "check", "--only", "builtin.abs:stage=compute", "--target", "vulkan", "--json"], runs=5)
    print(f"{shader.name}: run {run.seconds:.2f} s, {run.megabytes:.0f} MB; one case of check {start.seconds:.2f} s")


def in_the_window(workbench: WorkbenchScreen, shader: Path, flags: Flags, folder: Path) -> None:
    started = time.perf_counter()
    workbench.background.start(
        "save",
        lambda: propose(shader, flags).write(folder / shader.stem),
        lambda made: workbench.open_experiment(made, own=True),
    )
    name = f"experiment.{shader.stem}"
    stall = wait_for(lambda: workbench.bench.state.case_id == name and workbench.bench.state.good)
    seconds = time.perf_counter() - started
    print(f"{shader.name}: from opening to its lanes {seconds:.2f} s, longest stall {stall * 1e3:.0f} ms")


def main() -> None:
    for shader, flags in shaders().items():
        on_the_command_line(shader, flags)
    app = QApplication([])
    theme.apply("light")
    gc.disable()  # as in the app, which collects on the window's thread alone
    with tempfile.TemporaryDirectory() as folder, patch.dict("os.environ", XDG_DATA_HOME=folder, XDG_CACHE_HOME=folder):
        target = open_target("vulkan")
        workbench = WorkbenchScreen(lambda: {"vulkan": target}, None)
        workbench.resize(*WINDOW)
        workbench.show()
        wait_for(lambda: workbench.bench.state.latest)
        for shader, flags in shaders().items():
            in_the_window(workbench, shader, flags, Path(folder))
        workbench.shutdown()
        target.close()
    app.quit()


if __name__ == "__main__":
    main()
