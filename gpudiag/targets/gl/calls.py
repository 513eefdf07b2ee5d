"""The OpenGL calls that moderngl lacks, or makes in a way that only desktop OpenGL accepts."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_uint
from typing import Any

from gpudiag.model.job import Texture, TextureFormat
from gpudiag.targets.gl.readback import from_rgba

VENDOR, RENDERER, VERSION, SHADING_LANGUAGE_VERSION = 0x1F00, 0x1F01, 0x1F02, 0x8B8C
CONTEXT_LOST, OUT_OF_MEMORY = 0x0507, 0x0505

_EXTENSIONS, _NUM_EXTENSIONS = 0x1F03, 0x821D
_TEXTURE_2D, _TEXTURE_3D = 0x0DE1, 0x806F
_READ_FRAMEBUFFER, _COLOR_ATTACHMENT0, _READ_WRITE = 0x8CA8, 0x8CE0, 0x88BA
_PACK_ALIGNMENT, _COLOR_READ_TYPE, _COLOR_READ_FORMAT = 0x0D05, 0x8B9A, 0x8B9B
_RED, _RGBA, _RED_INTEGER, _RGBA_INTEGER = 0x1903, 0x1908, 0x8D94, 0x8D99
_UNSIGNED_BYTE, _UNSIGNED_INT, _FLOAT, _HALF_FLOAT = 0x1401, 0x1405, 0x1406, 0x140B
_FRAGMENT_SHADER, _MEDIUM_FLOAT = 0x8B30, 0x8DF1

# Internal format, pixel format, pixel type.
_FORMATS: dict[TextureFormat, tuple[int, int, int]] = {
    "r32f": (0x822E, _RED, _FLOAT),
    "rgba32f": (0x8814, _RGBA, _FLOAT),
    "r16f": (0x822D, _RED, _HALF_FLOAT),
    "rgba16f": (0x881A, _RGBA, _HALF_FLOAT),
    "r32ui": (0x8236, _RED_INTEGER, _UNSIGNED_INT),
    "rgba32ui": (0x8D70, _RGBA_INTEGER, _UNSIGNED_INT),
    "rgba8": (0x8058, _RGBA, _UNSIGNED_BYTE),
}


class GlCalls:
    """Also the loader that moderngl takes."""

    def __init__(self, address: Callable[[str], int]) -> None:
        self.load_opengl_function = address
        self._functions: dict[str, Any] = {}
        self.es = self.string(VERSION).startswith("OpenGL ES")

    def __call__(self, name: str, *arguments: object, returns: type | None = None) -> Any:
        if name not in self._functions:
            self._functions[name] = ctypes.CFUNCTYPE(returns)(self.load_opengl_function(name))
        return self._functions[name](*arguments)

    def string(self, name: int) -> str:
        return bytes(self("glGetString", name, returns=c_char_p)).decode(errors="replace")

    def integer(self, name: int) -> int:
        value = c_int()
        self("glGetIntegerv", name, byref(value))
        return value.value

    def indexed_integer(self, name: int, index: int) -> int:
        value = c_int()
        self("glGetIntegeri_v", name, index, byref(value))
        return value.value

    def error(self) -> int:
        return int(self("glGetError", returns=c_uint))

    def was_reset(self) -> bool:
        return bool(self("glGetGraphicsResetStatus", returns=c_uint))

    def extensions(self) -> tuple[str, ...]:
        names = (self("glGetStringi", _EXTENSIONS, i, returns=c_char_p) for i in range(self.integer(_NUM_EXTENSIONS)))
        return tuple(sorted(name.decode(errors="replace") for name in names))

    def mediump_bits(self) -> int:
        exponents, bits = (c_int * 2)(), c_int()
        self("glGetShaderPrecisionFormat", _FRAGMENT_SHADER, _MEDIUM_FLOAT, exponents, byref(bits))
        return bits.value

    def make_immutable(self, handle: int, texture: Texture) -> None:
        """OpenGL ES binds only immutable textures as images. The contents are lost."""
        internal = _FORMATS[texture.format][0]
        if texture.depth:
            self("glBindTexture", _TEXTURE_3D, handle)
            self("glTexStorage3D", _TEXTURE_3D, 1, internal, texture.width, texture.height, texture.depth)
        else:
            self("glBindTexture", _TEXTURE_2D, handle)
            self("glTexStorage2D", _TEXTURE_2D, 1, internal, texture.width, texture.height)

    def bind_image(self, slot: int, handle: int, texture: Texture) -> None:
        self("glBindImageTexture", slot, handle, 0, int(texture.depth > 0), 0, _READ_WRITE, _FORMATS[texture.format][0])

    def read_texture(self, handle: int, texture: Texture) -> bytes:
        framebuffer = c_uint()
        self("glGenFramebuffers", 1, byref(framebuffer))
        self("glBindFramebuffer", _READ_FRAMEBUFFER, framebuffer)
        self("glPixelStorei", _PACK_ALIGNMENT, 1)
        layers = []
        for layer in range(texture.depth or 1):
            if texture.depth:
                self("glFramebufferTextureLayer", _READ_FRAMEBUFFER, _COLOR_ATTACHMENT0, handle, 0, layer)
            else:
                self("glFramebufferTexture2D", _READ_FRAMEBUFFER, _COLOR_ATTACHMENT0, _TEXTURE_2D, handle, 0)
            layers.append(self._read_pixels(texture))
        self("glDeleteFramebuffers", 1, byref(framebuffer))
        return b"".join(layers)

    def _read_pixels(self, texture: Texture) -> bytes:
        _, layout, channel = _FORMATS[texture.format]
        if not self.es or (layout, channel) == (self.integer(_COLOR_READ_FORMAT), self.integer(_COLOR_READ_TYPE)):
            return self._pixels(texture, layout, channel, texture.size // (texture.depth or 1))
        # Beyond one format of the driver's choice, OpenGL ES reads only four full-width channels.
        layout = _RGBA_INTEGER if channel == _UNSIGNED_INT else _RGBA
        channel = _FLOAT if channel == _HALF_FLOAT else channel
        size = texture.width * texture.height * (4 if channel == _UNSIGNED_BYTE else 16)
        return from_rgba(self._pixels(texture, layout, channel, size), texture.format)

    def _pixels(self, texture: Texture, layout: int, channel: int, size: int) -> bytes:
        pixels = ctypes.create_string_buffer(size)
        self("glReadPixels", 0, 0, texture.width, texture.height, layout, channel, pixels)
        return pixels.raw
