"""`gpudiag sweep` on `gl` and `vulkan`: exp2 and sqrt, or the functions that are named, or `all`."""

import sys

from benchmarks.processes import GPUDIAG, timed

if __name__ == "__main__":
    for target in ("gl", "vulkan"):
        for name in sys.argv[1:] or ("exp2", "sqrt"):
            run = timed([*GPUDIAG, "sweep", *[name] * (name != "all"), "--target", target, "--json"])
            sweeps = {case["id"]: case["sweep"] for case in run.cases() if "fp16" not in case["id"]}
            times = sorted((sweep["seconds"], case) for case, sweep in sweeps.items())
            longest = max(sweep["longest_dispatch"] for sweep in sweeps.values())
            print(
                f"{target} {name}: {run.seconds:.1f} s, {run.megabytes:.0f} MB, "
                f"longest dispatch {longest * 1000:.0f} ms; "
                f"a function takes {times[len(times) // 2][0]:.2f} s (median), "
                f"and {times[-1][0]:.2f} s for {times[-1][1]}"
            )
