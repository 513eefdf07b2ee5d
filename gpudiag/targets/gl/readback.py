"""OpenGL ES and WebGL return four full-width channels, whatever the texture holds."""

from gpudiag.model.job import TEXELS, TextureFormat


def from_rgba(pixels: bytes, texture_format: TextureFormat) -> bytes:
    import numpy as np  # here, because most workers never need it and start faster without

    channels, stored = TEXELS[texture_format]
    read = np.frombuffer(pixels, "f4" if stored == "f2" else stored).reshape(-1, 4)
    with np.errstate(all="ignore"):
        return read[:, :channels].astype(stored).tobytes()
