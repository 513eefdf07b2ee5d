"""`gpudiag check` on each native target, with a seed that nothing was tuned to: one family, and the whole suite."""

import random

from benchmarks.processes import GPUDIAG, timed

if __name__ == "__main__":
    seed = random.randrange(1000, 1 << 30)
    print(f"seed {seed}")
    for target in ("gl", "gles", "vulkan"):
        for label, only in (("softmax", ["--only", "softmax"]), ("default", [])):
            run = timed([*GPUDIAG, "check", "--target", target, "--seed", seed, "--json", *only])
            tested = sum(case["verdict"] != "skipped" for case in run.cases())
            print(
                f"{target} {label}: {tested} cases, {run.values():,} values, "
                f"{run.seconds:.1f} s, {run.megabytes:.0f} MB"
            )
