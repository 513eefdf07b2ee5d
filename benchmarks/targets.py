"""Time for a case on each target, against `gl`: for a tenth of the checks, and for the whole suite.

Each figure comes from a new process. A first run starts with empty shader caches, and a second finds them filled.
The browser is headless Chromium on SwiftShader, with a new profile each time, so it has only first runs.
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing

from gpudiag.checks.catalog import all_checks
from gpudiag.running.attempt import Trial
from gpudiag.running.runner import Runner
from gpudiag.shader.spirv.compile import SHIPPED_CACHE
from gpudiag.targets.discovery import open_target
from tests.browser import webgl_target

RUNS = {"first": ("gl", "vulkan", "webgl"), "second": ("gl", "vulkan")}


def measure(name: str, every: int) -> tuple[int, float]:
    """The cases that ran, and their seconds."""
    trials = [Trial(case) for check in list(all_checks().values())[::every] for case in check.default_cases()]
    verdicts: list[str] = []
    with ExitStack() as cleanup:
        if name == "webgl":
            target, _ = cleanup.enter_context(webgl_target())
        else:
            target = cleanup.enter_context(closing(open_target(name)))
        started = time.perf_counter()
        Runner(target).run_all(trials, lambda attempt: verdicts.append(attempt.result.verdict))
        return len(verdicts) - verdicts.count("skipped"), time.perf_counter() - started


def main() -> None:
    if SHIPPED_CACHE.is_dir():
        print(f"{SHIPPED_CACHE} exists, so Vulkan's first run is that of an installed copy.")
    for label, every in (("A tenth of the checks", 10), ("The whole suite", 1)):
        print(label)
        with tempfile.TemporaryDirectory() as caches, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            os.environ["XDG_CACHE_HOME"] = caches
            for run, names in RUNS.items():
                each = {}
                for name in names:
                    cases, seconds = pool.submit(measure, name, every).result()
                    each[name] = 1000 * seconds / cases
                    print(
                        f"  {run + ' run':<11}{name:<7}{cases:5} cases {seconds:6.2f} s"
                        f"{each[name]:7.2f} ms a case{each[name] / each['gl']:6.2f} x gl",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
