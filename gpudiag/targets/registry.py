"""The one list of back ends. A new one needs a line here, and its name in `model.target.Api`."""

from typing import Literal, NamedTuple


class BackEnd(NamedTuple):
    stands_for: str  # an everyday name, a colon, and the programs that use it
    runs_in: Literal["worker", "browser", "window"]
    # Imported when it is asked for. A worker's has `open_backend(api, device)`, the browser's `open_target(wait)`.
    module: str = ""


BACK_ENDS = {
    "gl": BackEnd("OpenGL: desktop programs", "worker", "gpudiag.targets.gl.backend"),
    "gles": BackEnd(
        "OpenGL ES: Arm Compute Library and other embedded programs", "worker", "gpudiag.targets.gl.backend"
    ),
    "vulkan": BackEnd("Vulkan: ncnn, llama.cpp and other native engines", "worker", "gpudiag.targets.vulkan.backend"),
    "webgl": BackEnd("your browser: TensorFlow.js and other web apps", "browser", "gpudiag.targets.browser.target"),
    "window": BackEnd("this window: gpudiag itself, through OpenGL inside this app", "window"),
}
NATIVE_APIS = tuple(api for api, back_end in BACK_ENDS.items() if back_end.runs_in == "worker")
