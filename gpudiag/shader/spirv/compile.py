"""GLSL to SPIR-V through Khronos' glslang, cached by the hash of the source. No optimiser touches the result."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from gpudiag.errors import Unavailable
from gpudiag.model.job import Pass
from gpudiag.paths import MACOS_PREFIXES, RESOURCES, user_folder
from gpudiag.shader.spirv.module import Instruction, instructions, rebuilt, words_of

SHIPPED_CACHE = RESOURCES / "spirv"
INSTALL_GLSLANG = (
    "Vulkan needs Khronos' shader compiler, glslang. Install glslang-tools (Debian, Ubuntu), glslang (Fedora, Arch, "
    "Homebrew) or the Vulkan SDK (Windows)."
)

_ARGUMENTS = ("--stdin", "-S", "comp", "--target-env", "vulkan1.1", "--quiet")
_GLSLANG_SECONDS = 60
_DIGEST_BYTES = 32
_OP_EXTENSION, _OP_ENTRY_POINT, _OP_EXECUTION_MODE, _OP_CAPABILITY = 10, 15, 16, 17
# Execution mode: its number, and that of the capability which it needs.
FLOAT_CONTROLS = {
    "DenormPreserve": (4459, 4464),
    "DenormFlushToZero": (4460, 4465),
    "SignedZeroInfNanPreserve": (4461, 4466),
    "RoundingModeRTE": (4462, 4467),
    "RoundingModeRTZ": (4463, 4468),
}


class InvalidShader(Exception):
    """glslang refused the source, so no driver saw it. The message is its log."""

    @property
    def unknown_extension(self) -> str:
        found = re.search(r"extension not supported: (\w+)", str(self))
        return found[1] if found else ""


@cache
def find_glslang() -> str | None:
    """A copy beside the interpreter comes first: that is where an installer puts its own."""
    installed = [f"{prefix}/bin" for prefix in MACOS_PREFIXES] if sys.platform == "darwin" else []
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path(), *installed])
    found = shutil.which("glslang", path=path) or shutil.which("glslangValidator", path=path)
    return found and str(Path(found).absolute())


def spirv_of(step: Pass) -> bytes:
    """Exactly what the driver gets. Raises InvalidShader, or Unavailable if glslang is needed and missing."""
    return _with_float_controls(step.module.code or compiled(step.module.text), step.float_controls)


def compiled(source: str, folders: Sequence[Path] = ()) -> bytes:
    """From the first of the cache folders that has it. A new one is kept in the last."""
    folders = folders or (SHIPPED_CACHE, user_folder("cache") / "spirv")
    name = hashlib.sha256("\0".join([*_ARGUMENTS, source]).encode()).hexdigest()[:32]
    for folder in folders:
        with suppress(OSError):
            entry = (folder / name).read_bytes()
            # A damaged module would crash the driver, which would then get the blame.
            if entry == _sealed(code := entry[_DIGEST_BYTES:]):
                return code
    code = _run_glslang(source)
    with suppress(OSError):  # a cache that cannot be written only costs time
        folders[-1].mkdir(parents=True, exist_ok=True)
        draft = folders[-1] / f"{name}.{os.urandom(4).hex()}"
        draft.write_bytes(_sealed(code))
        draft.replace(folders[-1] / name)
    return code


def _sealed(code: bytes) -> bytes:
    return hashlib.sha256(code).digest() + code


def _run_glslang(source: str) -> bytes:
    if not (glslang := find_glslang()):
        raise Unavailable(INSTALL_GLSLANG)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shader.spv")
        done = subprocess.run(
            [glslang, *_ARGUMENTS, "-o", output.name],
            cwd=folder,  # on Windows, glslang cannot take a path outside the code page
            input=source.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_GLSLANG_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if done.returncode or not output.exists():
            log = done.stdout.decode(errors="replace").replace("stdin:", "0:").removeprefix("stdin").strip()
            raise InvalidShader(log or f"glslang ended with status {done.returncode}.")
        return output.read_bytes()


def _with_float_controls(code: bytes, controls: Sequence[str]) -> bytes:
    """GLSL has no words for these modes, so they are added to the module, as llama.cpp adds them."""
    if not controls:
        return code
    modes = [(*FLOAT_CONTROLS[name], int(bits)) for name, bits in (control.split(":") for control in controls)]
    module = instructions(code)
    after_capabilities = next(at for at, each in enumerate(module) if each.opcode != _OP_CAPABILITY)
    after_entry_points = 1 + max(at for at, each in enumerate(module) if each.opcode == _OP_ENTRY_POINT)
    function = module[after_entry_points - 1].operands[1]
    module[after_entry_points:after_entry_points] = [
        Instruction(_OP_EXECUTION_MODE, (function, mode, bits)) for mode, _, bits in modes
    ]
    module[after_capabilities:after_capabilities] = [
        *(Instruction(_OP_CAPABILITY, (needed,)) for needed in sorted({needed for _, needed, _ in modes})),
        Instruction(_OP_EXTENSION, words_of("SPV_KHR_float_controls")),
    ]
    return rebuilt(code, module)
