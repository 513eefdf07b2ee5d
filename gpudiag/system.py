"""What a report says of the machine, beyond what each target says of itself."""

import os
import platform
import re
from contextlib import suppress

# Variables that choose, replace or alter a driver, by the prefixes that drivers, loaders and overlays read.
_ALTERS_DRIVER = re.compile(
    r"(MESA|LIBGL|GALLIUM|LP|LVP|RADV|ACO|AMD|R600|ANV|INTEL|NIR|NOUVEAU|NVK|ZINK|TU|FD|PAN|V3D|VK|MVK|MTL|EGL|ANGLE"
    r"|__GL|__GLX|__EGL|__NV|__VK|DRI|SHIM|DYLD)_\w+|LD_PRELOAD|LD_LIBRARY_PATH|MANGOHUD|ENABLE_VKBASALT"
)
_MAY_BE_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|LICENSE|USER|HOST|SERIAL")


def describe_system() -> dict[str, str]:
    """The operating system, and then each variable as `$NAME`."""
    name = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else platform.system()
    with suppress(OSError):  # only Linux has the file
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    kernel = platform.version() if platform.system() == "Windows" else platform.release()
    variables = {
        f"${variable}": value.encode(errors="replace").decode()
        for variable, value in sorted(os.environ.items())
        if _ALTERS_DRIVER.fullmatch(variable) and not _MAY_BE_SECRET.search(variable)
    }
    return {"os": name, "kernel": kernel, "machine": platform.machine(), **variables}
