"""An OpenGL context on Windows (WGL) and macOS (CGL), which have no EGL."""

import ctypes
import struct
import sys
from collections.abc import Callable
from ctypes import c_int, c_void_p

import glcontext

from gpudiag.errors import Unavailable
from gpudiag.targets.gl.egl import DESKTOP_VERSIONS

_MAJOR_VERSION, _MINOR_VERSION = 0x2091, 0x2092
_PROFILE_MASK, _CORE_PROFILE = 0x9126, 0x1
_RESET_STRATEGY, _LOSE_CONTEXT_ON_RESET = 0x8256, 0x8252
_DOUBLE_BUFFERED_OPENGL_WINDOW = 0x1 | 0x4 | 0x20
# A PIXELFORMATDESCRIPTOR: size, version, flags, RGBA, colour bits. Jobs draw into textures, so the rest is zero.
_PIXEL_FORMAT = struct.pack("<HHIBB30x", 40, 1, _DOUBLE_BUFFERED_OPENGL_WINDOW, 0, 32)

_NO_DRIVER = "OpenGL 3.3 is not available. Install your GPU maker's driver; a remote desktop can also hide it."


def native_context() -> Callable[[str], int]:
    """Makes the newest context that the driver offers current, and returns its function loader."""
    if sys.platform == "win32":
        return _wgl_context(ctypes.windll.user32, ctypes.windll.gdi32, ctypes.windll.opengl32)
    try:
        context = glcontext.default_backend()(mode="standalone")  # OpenGL 4.1, the last that macOS has
    except Exception as refusal:  # glcontext raises the base class
        raise Unavailable(f"OpenGL 3.3 is not available ({refusal}).") from None
    return lambda name: int(context.load_opengl_function(name))


def _wgl_context(user: ctypes.CDLL, gdi: ctypes.CDLL, gl: ctypes.CDLL) -> Callable[[str], int]:
    """Not glcontext's, which cannot ask to be told of resets: without that a lost device looks like wrong values."""
    for function in (user.CreateWindowExW, user.GetDC, gl.wglCreateContext, gl.wglGetProcAddress):
        function.restype = c_void_p

    def address(name: str) -> int:
        found = gl.wglGetProcAddress(name.encode()) or 0
        # OpenGL 1.1 lives in opengl32.dll, and drivers answer for it with null, -1 or a number up to 3.
        return found if 3 < found < 2**63 else ctypes.cast(getattr(gl, name, None) or 0, c_void_p).value or 0

    hidden_window = c_void_p(user.CreateWindowExW(0, "STATIC", "gpudiag", 0, 0, 0, 1, 1, None, None, None, None))
    surface = c_void_p(user.GetDC(hidden_window))
    gdi.SetPixelFormat(surface, gdi.ChoosePixelFormat(surface, _PIXEL_FORMAT), _PIXEL_FORMAT)
    # Only a current context, even one of OpenGL 1.1, can find the function that makes modern ones.
    first = c_void_p(gl.wglCreateContext(surface))
    if not gl.wglMakeCurrent(surface, first) or not address("wglCreateContextAttribsARB"):
        raise Unavailable(_NO_DRIVER)
    create = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_void_p)(address("wglCreateContextAttribsARB"))
    for major, minor in DESKTOP_VERSIONS:
        for robustness in ((_RESET_STRATEGY, _LOSE_CONTEXT_ON_RESET), ()):
            wanted = (_MAJOR_VERSION, major, _MINOR_VERSION, minor, _PROFILE_MASK, _CORE_PROFILE, *robustness, 0)
            context = create(surface, None, (c_int * len(wanted))(*wanted))
            if context and gl.wglMakeCurrent(surface, c_void_p(context)):
                gl.wglDeleteContext(first)
                return address
    raise Unavailable(_NO_DRIVER)
