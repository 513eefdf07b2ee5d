"""The OpenGL calls that moderngl lacks, or makes in a way that only desktop OpenGL accepts."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p
from typing import Any

from gpudiag.model.job import TEXELS, Draw, Texture
from gpudiag.targets.readback import from_wide, wide_channel

VENDOR, RENDERER, VERSION, SHADING_LANGUAGE_VERSION = 0x1F00, 0x1F01, 0x1F02, 0x8B8C
CONTEXT_LOST, OUT_OF_MEMORY = 0x0507, 0x0505

_EXTENSIONS, _NUM_EXTENSIONS = 0x1F03, 0x821D
_TEXTURE_2D, _TEXTURE_3D, _TEXTURE_2D_ARRAY = 0x0DE1, 0x806F, 0x8C1A
_READ_FRAMEBUFFER, _COLOR_ATTACHMENT0, _READ_WRITE = 0x8CA8, 0x8CE0, 0x88BA
_PACK_ALIGNMENT, _COLOR_READ_TYPE, _COLOR_READ_FORMAT = 0x0D05, 0x8B9A, 0x8B9B
_FRAGMENT_SHADER, _MEDIUM_FLOAT = 0x8B30, 0x8DF1
_ARRAY_BUFFER, _ELEMENT_ARRAY_BUFFER = 0x8892, 0x8893
_SHADER_STORAGE_BLOCK = 0x92E6
_MODES = {"points": 0, "triangles": 4, "triangle_strip": 5, "triangle_fan": 6}
_CHANNEL_TYPES = {
    "i1": 0x1400,
    "u1": 0x1401,
    "i2": 0x1402,
    "u2": 0x1403,
    "i4": 0x1404,
    "u4": 0x1405,
    "f4": 0x1406,
    "f2": 0x140B,
}
# By whether the texture holds integers, and its channels.
_PIXEL_FORMATS = {
    (False, 1): 0x1903,
    (False, 2): 0x8227,
    (False, 4): 0x1908,
    (True, 1): 0x8D94,
    (True, 2): 0x8228,
    (True, 4): 0x8D99,
}
_INTERNAL_FORMATS = {
    "r8": 0x8229,
    "rg8": 0x822B,
    "rgba8": 0x8058,
    "r16f": 0x822D,
    "rg16f": 0x822F,
    "rgba16f": 0x881A,
    "r32f": 0x822E,
    "rg32f": 0x8230,
    "rgba32f": 0x8814,
    "r8i": 0x8231,
    "rg8i": 0x8237,
    "rgba8i": 0x8D8E,
    "r8ui": 0x8232,
    "rg8ui": 0x8238,
    "rgba8ui": 0x8D7C,
    "r16i": 0x8233,
    "rg16i": 0x8239,
    "rgba16i": 0x8D88,
    "r16ui": 0x8234,
    "rg16ui": 0x823A,
    "rgba16ui": 0x8D76,
    "r32i": 0x8235,
    "rg32i": 0x823B,
    "rgba32i": 0x8D82,
    "r32ui": 0x8236,
    "rg32ui": 0x823C,
    "rgba32ui": 0x8D70,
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
        internal, kind = _INTERNAL_FORMATS[texture.format], _TEXTURE_2D_ARRAY if texture.layered else _TEXTURE_3D
        if texture.depth:
            self("glBindTexture", kind, handle)
            self("glTexStorage3D", kind, 1, internal, texture.width, texture.height, texture.depth)
        else:
            self("glBindTexture", _TEXTURE_2D, handle)
            self("glTexStorage2D", _TEXTURE_2D, 1, internal, texture.width, texture.height)

    def bind_image(self, slot: int, handle: int, texture: Texture) -> None:
        self(
            "glBindImageTexture",
            slot,
            handle,
            0,
            int(texture.depth > 0),
            0,
            _READ_WRITE,
            _INTERNAL_FORMATS[texture.format],
        )

    def set_unit(self, program: int, name: str, unit: int) -> bool:
        """Of a sampler or an image. Returns whether the program has it."""
        location = self("glGetUniformLocation", program, name.encode(), returns=c_int)
        if location >= 0:
            self("glUseProgram", program)
            self("glUniform1i", location, unit)
        return bool(location >= 0)

    def set_block(self, program: int, name: str, is_storage: bool, slot: int) -> None:
        """moderngl takes all the blocks of an array for one."""
        if is_storage:
            index = self("glGetProgramResourceIndex", program, _SHADER_STORAGE_BLOCK, name.encode(), returns=c_int)
        else:
            index = self("glGetUniformBlockIndex", program, name.encode(), returns=c_int)
        if index >= 0:
            self("glShaderStorageBlockBinding" if is_storage else "glUniformBlockBinding", program, index, slot)

    def draw(self, program: int, draw: Draw, buffers: Mapping[str, int]) -> None:
        vertices = c_uint()
        self("glUseProgram", program)
        self("glGenVertexArrays", 1, byref(vertices))
        self("glBindVertexArray", vertices)
        for name, stream in draw.attributes.items():
            if (location := self("glGetAttribLocation", program, name.encode(), returns=c_int)) >= 0:
                shape = stream.components, _CHANNEL_TYPES[stream.channel], int(stream.normalized), stream.stride
                self("glBindBuffer", _ARRAY_BUFFER, buffers[stream.resource])
                self("glVertexAttribPointer", location, *shape, c_void_p(stream.offset))
                self("glEnableVertexAttribArray", location)
        if indices := draw.indices:
            self("glBindBuffer", _ELEMENT_ARRAY_BUFFER, buffers[indices.resource])
            self(
                "glDrawElements",
                _MODES[draw.mode],
                draw.count,
                _CHANNEL_TYPES[indices.channel],
                c_void_p(indices.offset),
            )
        else:
            self("glDrawArrays", _MODES[draw.mode], 0, draw.count)
        self("glDeleteVertexArrays", 1, byref(vertices))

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
        channels, stored = TEXELS[texture.format]
        own = _PIXEL_FORMATS[texture.is_integer, channels], _CHANNEL_TYPES[stored]
        if not self.es or own == (self.integer(_COLOR_READ_FORMAT), self.integer(_COLOR_READ_TYPE)):
            return self._pixels(texture, *own, texture.size // (texture.depth or 1))
        # Beyond one format of the driver's choice, OpenGL ES reads only four full-width channels.
        wide = wide_channel(texture)
        size = 4 * texture.width * texture.height * int(wide[1])
        return from_wide(
            self._pixels(texture, _PIXEL_FORMATS[texture.is_integer, 4], _CHANNEL_TYPES[wide], size), texture
        )

    def _pixels(self, texture: Texture, layout: int, channel: int, size: int) -> bytes:
        pixels = ctypes.create_string_buffer(size)
        self("glReadPixels", 0, 0, texture.width, texture.height, layout, channel, pixels)
        return pixels.raw
