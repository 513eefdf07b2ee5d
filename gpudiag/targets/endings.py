"""Tells, from how a worker ended, the machine's trouble from the driver's."""

import re
import signal
import sys
from dataclasses import dataclass

OWN_FAILURE = 70  # the exit status of a worker in which gpudiag itself raised
WITHOUT_DISK_CACHE = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGXCPU")
_TERMINATED_ON_WINDOWS = (1, 0xFFFFFFFF, 0xC000013A)  # by Task Manager, by Stop-Process, and with its console
_EXHAUSTED = re.compile(r"out of memory|bad_alloc|Cannot allocate memory|No space left on device", re.I)


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    last_words: str

    def __str__(self) -> str:
        cause = signal.strsignal(-self.code) if self.code < 0 else f"exit status {self.code:#x}"
        return f"({cause})\n{self.last_words}".strip()

    def _by_signal(self, *names: str) -> bool:
        return any(-self.code == getattr(signal, name, None) for name in names)

    @property
    def may_be_full_disk(self) -> bool:
        """Drivers map their shader caches into memory, where a write that finds no room is a bus error."""
        return self._by_signal("SIGBUS", "SIGXFSZ")

    @property
    def machines_trouble(self) -> str:
        """A sentence, or nothing if the driver may be to blame."""
        if self._by_signal(*_FROM_OUTSIDE) or (sys.platform == "win32" and self.code in _TERMINATED_ON_WINDOWS):
            return "Something outside gpudiag ended the driver's process, as the system does when memory runs out."
        if self._by_signal("SIGXFSZ") or _EXHAUSTED.search(self.last_words[-300:]):
            return "The machine ran out of memory or of disk space."
        return ""
