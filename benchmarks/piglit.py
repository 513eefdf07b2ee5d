"""Beside Debian's piglit on `gl`: the operations of its arb_shader_precision/fs-* tests, and the default check."""

import platform
from pathlib import Path

from benchmarks.processes import GPUDIAG, timed

PIGLIT = Path(f"/usr/lib/{platform.machine()}-linux-gnu/piglit")
OPERATIONS = "add subtract multiply divide degrees radians exp exp2 log log2 pow sqrt inversesqrt"
RUNS = 5


def main() -> None:
    tests = sorted((PIGLIT / "generated_tests/spec/arb_shader_precision").glob("fs-*.shader_test"))
    probes = sum(line.startswith("probe") for test in tests for line in test.read_text().splitlines())
    runner = [PIGLIT / "bin/shader_runner", *tests, "-auto", "-fbo", "-report-subtests"]
    peer = timed(runner, RUNS, PIGLIT_PLATFORM="surfaceless_egl")
    ran = peer.output.count(b'"pass"') + peer.output.count(b'"fail"')
    assert ran >= len(tests), f"piglit ran {ran} of {len(tests)} tests"
    print(f"piglit: {len(tests)} tests, {probes} probes, {peer.seconds:.2f} s")

    check = [*GPUDIAG, "check", "--target", "gl", "--json"]
    patterns = [
        f"--only=builtin.{name}:precision=highp,region=ordinary,stage=fragment,*" for name in OPERATIONS.split()
    ]
    same = timed([*check, *patterns], RUNS)
    print(
        f"the same operations: {len(same.cases())} cases, {same.values():,} values, {same.seconds:.2f} s, "
        f"{same.seconds / peer.seconds:.2f} of piglit's time"
    )
    whole = timed(check)
    ratio = whole.values() / whole.seconds / (probes / peer.seconds)
    print(
        f"default check: {whole.values():,} values, {whole.seconds:.1f} s, {ratio:,.0f} times piglit's values a second"
    )


if __name__ == "__main__":
    main()
