"""The portable archive, from an awkward path, with a newer driver than the system's."""

from pathlib import Path

from installers.common import BUILD, fresh, run

from verification import steps
from verification.steps import ODD_NAME, WORK, Installed, expect

_DRIVERS_NEED = (
    "libstdc++*",
    "libgcc_s*",
    "libgbm*",
    "libvulkan*",
    "libEGL*",
    "libGL.*",
    "libdrm*",
    "libz.*",
    "libxcb.*",
)


def verify_portable(mesa: Path | None) -> None:
    folder = fresh(WORK / ODD_NAME)
    run("tar", "-xf", steps.artifact("*.tar.xz"), "--strip-components=1", "-C", folder)
    carried = [path for pattern in _DRIVERS_NEED for path in folder.rglob(pattern)]
    carried = [path for path in carried if path.parent != folder / "glslang" / "lib"]  # another process
    expect(not carried, "it carries no library that could stop a driver loading", carried)
    home = fresh(WORK / "home")
    settings = {"HOME": str(home), "PATH": "/usr/bin:/bin", **_mesa_settings(mesa or _mesa_26())}
    app = Installed(str(folder / "gpudiag"), str(folder / "bin" / "python"), home, settings=tuple(settings.items()))
    steps.imports_everything(app)
    steps.checks(app, ("gl", "vulkan"), steps.FEW_CASES, driver="Mesa 26")  # conda-forge's has no OpenGL ES
    steps.runs_experiment(app)
    with steps.virtual_screen():
        steps.paints_in_time(Installed(app.program, app.python, home, settings=(("HOME", str(home)),)))


def _mesa_26() -> Path:
    mesa = BUILD.parent / "mesa26"
    if not mesa.exists():
        run(
            "micromamba",
            "create",
            "-qy",
            "--prefix",
            mesa,
            "--channel",
            "conda-forge",
            "mesalib=26",
            "mesa-lavapipe=26",
        )
    return mesa


def _mesa_settings(mesa: Path) -> dict[str, str]:
    return {
        "LD_LIBRARY_PATH": str(mesa / "lib"),
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(next(mesa.glob("share/glvnd/egl_vendor.d/*mesa.json"))),
        "VK_ICD_FILENAMES": str(next(mesa.glob("share/vulkan/icd.d/lvp*.json"))),
    }
