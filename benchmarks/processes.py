"""Timing whole processes, with every shader cache off."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

GPUDIAG = (sys.executable, "-m", "gpudiag")


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float  # of the largest process
    output: bytes

    def cases(self) -> list[dict[str, Any]]:
        return [case for target in json.loads(self.output)["targets"] for case in target["cases"]]

    def values(self) -> int:
        return sum(case["values"] for case in self.cases())


def timed(command: Sequence[object], runs: int = 1, **environment: str) -> Timed:
    """The median run."""
    return sorted((_once(command, environment) for _ in range(runs)), key=lambda each: each.seconds)[runs // 2]


def _once(command: Sequence[object], environment: dict[str, str]) -> Timed:
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        cold = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0", "XDG_CACHE_HOME": cache}
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL, env=os.environ | cold | environment
        )
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Timed(seconds, usage.ru_maxrss / 1024, output.read())
