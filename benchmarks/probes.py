"""The cost of the probes that come from field reports, on `gl`, with Mesa's shader cache off."""

import os
import time

from gpudiag.checks.catalog import select
from gpudiag.running.attempt import Trial
from gpudiag.running.runner import Runner
from gpudiag.targets.discovery import open_target

FAMILIES = "algebra domain flow index lanes nan precision repeat storage texture workgroup"


def measure(seeds: int) -> None:
    trials = [Trial(case, seed) for case in select(FAMILIES.split()) for seed in range(seeds)]
    programs: set[str] = set()
    before, started = os.times(), time.perf_counter()
    target = open_target("gl")
    Runner(target).run_all(
        trials,
        lambda attempt: (
            programs.update(each.module.text for each in attempt.prepared.shaders) if attempt.prepared else None
        ),
    )
    target.close()
    user, system, worker_user, worker_system, _ = (now - then for now, then in zip(os.times(), before, strict=True))
    print(
        f"{len(trials)} cases, {len(programs)} programs: {time.perf_counter() - started:.2f} s; "
        f"CPU {user + system:.2f} s in Python and {worker_user + worker_system:.2f} s in the workers"
    )


if __name__ == "__main__":
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    measure(seeds=1)
    measure(seeds=10)
