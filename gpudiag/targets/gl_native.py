"""An OpenGL context on Windows (WGL) and macOS (CGL), which have no EGL."""

from collections.abc import Callable

import moderngl

from gpudiag.errors import Unavailable


def native_context() -> Callable[[str], int]:
    """Makes the newest context that the driver offers current, and returns its function loader."""
    refusal = ""
    for version in (460, 450, 430, 410, 330):
        try:
            context = moderngl.create_context(require=version, standalone=True)
        except Exception as error:  # glcontext raises the base class
            refusal = str(error)
        else:
            return lambda name: context.mglo._context.load_opengl_function(name)
    raise Unavailable(f"OpenGL 3.3 is not available ({refusal}). Install your GPU maker's driver.")
