"""The icon in the formats that each system wants."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from installers.common import PROJECT

ICON = PROJECT / "resources" / "icons" / "gpudiag.svg"


def render_icon(path: Path, pixels: int) -> None:
    """The suffix picks the format: .png, .ico or .icns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(pixels, pixels))
    if not reader.read().save(str(path)):
        raise OSError(f"Could not write {path}: {reader.errorString()}")
