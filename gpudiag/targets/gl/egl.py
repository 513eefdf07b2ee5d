"""OpenGL and OpenGL ES contexts on any GPU, with no display."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p

from gpudiag.errors import Unavailable

_NONE = 0x3038
_PLATFORM_DEVICE = 0x313F
_OPENGL_ES_API, _OPENGL_API = 0x30A0, 0x30A2
_SURFACE_TYPE, _PBUFFER_BIT = 0x3033, 0x1
_RENDERABLE_TYPE, _OPENGL_BIT, _OPENGL_ES3_BIT = 0x3040, 0x8, 0x40
_MAJOR_VERSION, _MINOR_VERSION = 0x3098, 0x30FB
_PROFILE_MASK, _CORE_PROFILE = 0x30FD, 0x1
_RESET_STRATEGY, _RESET_STRATEGY_EXT, _LOSE_CONTEXT_ON_RESET = 0x31BD, 0x3138, 0x31BF
_DRM_RENDER_NODE_FILE = 0x3377

DESKTOP_VERSIONS = ((4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3))
_ES_VERSIONS = ((3, 2), (3, 1), (3, 0))
_INSTALL = "On Debian or Ubuntu, install libegl1, libegl-mesa0 and libgl1-mesa-dri, or your GPU maker's driver."


def _attributes(*values: int) -> "ctypes.Array[c_int]":
    return (c_int * (len(values) + 1))(*values, _NONE)


class EglContext:
    """Current on the thread that made it."""

    def __init__(self, device: int, es: bool) -> None:
        try:
            self._egl = ctypes.CDLL("libEGL.so.1")
        except OSError:
            raise Unavailable(f"The EGL library is missing. {_INSTALL}") from None
        self._egl.eglGetProcAddress.restype = c_void_p
        self._egl.eglCreateContext.restype = c_void_p
        devices = self._list_devices()
        self.devices = len(devices)
        if device >= len(devices):
            raise Unavailable(f"EGL lists {len(devices)} device(s)." if devices else f"EGL finds no driver. {_INSTALL}")
        self._device = c_void_p(devices[device])
        get_display = self._extension("eglGetPlatformDisplayEXT", c_void_p, c_uint, c_void_p, c_void_p)
        display = c_void_p(get_display(_PLATFORM_DEVICE, self._device, None))
        if not self._egl.eglInitialize(display, None, None):
            raise Unavailable("The driver would not start on this device. Check that you may read /dev/dri.")
        context = self._create_context(display, es)
        if not context or not self._egl.eglMakeCurrent(display, None, None, c_void_p(context)):
            raise Unavailable(f"The driver does not offer {'OpenGL ES 3.0' if es else 'OpenGL 3.3'} or later.")

    def address(self, name: str) -> int:
        return self._egl.eglGetProcAddress(name.encode()) or 0

    def render_node(self) -> str:
        """Such as /dev/dri/renderD128; empty for a software driver."""
        query = self._extension("eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
        return bytes(query(self._device, _DRM_RENDER_NODE_FILE) or b"").decode()

    def _extension(self, name: str, result: type, *arguments: type) -> Callable[..., int]:
        if not self.address(name):
            raise Unavailable(f"EGL finds no driver. {_INSTALL}")
        return ctypes.CFUNCTYPE(result, *arguments)(self.address(name))

    def _list_devices(self) -> list[int]:
        devices, count = (c_void_p * 32)(), c_int()
        self._extension("eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)(32, devices, byref(count))
        return [handle for handle in devices[: count.value] if handle]

    def _create_context(self, display: c_void_p, es: bool) -> int:
        self._egl.eglBindAPI(_OPENGL_ES_API if es else _OPENGL_API)
        config, count = c_void_p(), c_int()
        wanted = _attributes(_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_ES3_BIT if es else _OPENGL_BIT)
        self._egl.eglChooseConfig(display, wanted, byref(config), 1, byref(count))
        profile = () if es else (_PROFILE_MASK, _CORE_PROFILE)
        # Without reset notification a lost device looks like wrong values.
        notified = (_RESET_STRATEGY_EXT if es else _RESET_STRATEGY, _LOSE_CONTEXT_ON_RESET)
        for major, minor in _ES_VERSIONS if es else DESKTOP_VERSIONS:
            for robustness in (notified, ()):
                attributes = _attributes(_MAJOR_VERSION, major, _MINOR_VERSION, minor, *profile, *robustness)
                if context := self._egl.eglCreateContext(display, config, None, attributes):
                    return int(context)
        return 0
