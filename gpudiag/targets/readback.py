"""OpenGL ES and WebGL return full-width channels, and often four of them, whatever the texture holds."""

from gpudiag.model.job import TEXELS, Texture


def wide_channel(texture: Texture) -> str:
    stored = TEXELS[texture.format][1]
    return stored if texture.format.endswith("8") else f"{stored[0]}4"


def from_wide(pixels: bytes, texture: Texture, read_channels: int = 4) -> bytes:
    import numpy as np  # here, because most workers never need it and start faster without

    channels, stored = TEXELS[texture.format]
    read = np.frombuffer(pixels, wide_channel(texture)).reshape(-1, read_channels)
    with np.errstate(all="ignore"):
        return read[:, :channels].astype(stored).tobytes()
