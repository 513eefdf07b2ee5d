"""Tells, from how a worker ended, the machine's trouble from the driver's."""

import re
import signal
import sys
from dataclasses import dataclass

OWN_FAILURE = 70  # the exit status of a worker in which gpudiag itself raised
WITHOUT_DISK_CACHE = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGXCPU")
_TERMINATED_ON_WINDOWS = (1, 0xFFFFFFFF, 0xC000013A)  # by Task Manager, by Stop-Process, and with its console
_NO_MEMORY = re.compile(r"out of memory|bad_alloc|Cannot allocate memory", re.I)
_OWN_TIMER = re.compile(r"^Timeout \(\d+:[\d:.]+\)!$", re.M)  # what faulthandler prints


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    last_words: str  # since its last job began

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
        if self.code == 1 and _OWN_TIMER.search(self.last_words):
            # The watchdog, which counts only the time that it was awake, would have come first.
            return "The machine was paused for longer than a job may take."
        full_disk = "No space left on device" in self.last_words[-300:] and not self._by_signal("SIGSEGV")
        if self._by_signal("SIGXFSZ") or full_disk or _NO_MEMORY.search(self.last_words[-300:]):
            return "The machine ran out of memory or of disk space."
        return ""
