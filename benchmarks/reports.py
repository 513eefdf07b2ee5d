"""Size of a report, and the time to write, open and compare it: a default one, and one with ten times the targets.

`python -m benchmarks.reports [REPORT.zip]` takes a saved default report. With none it runs the suite on `gl`, and lets
that stand for three targets, each with bits of its own so that none is stored only once.
"""

import dataclasses
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from gpudiag.checks.catalog import select
from gpudiag.model.evidence import Evidence, Frame
from gpudiag.report.bundle import read_bundle, write_bundle
from gpudiag.report.compare.fleet import group_reports
from gpudiag.report.compare.pair import compare_runs
from gpudiag.session import Request, Run, run_checks
from gpudiag.targets.discovery import open_target

T = TypeVar("T")


def timed(label: str, work: Callable[[], T]) -> T:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"  {label:<34}{time.perf_counter() - wall:7.3f} s  ({time.process_time() - cpu:.3f} s CPU)")
    return result


def default_run() -> Run:
    if len(sys.argv) > 1:
        opened = read_bundle(Path(sys.argv[1]))
        return Run(opened.report, dict(opened.evidence))
    with closing(open_target("gl")) as target:
        return multiplied(run_checks([target], Request(select([]))), 3)


def multiplied(run: Run, times: int) -> Run:
    targets = [
        replace(target, id=f"{target.id}:{copy}", info=replace(target.info, id=f"{target.id}:{copy}"))
        for copy in range(times)
        for target in run.report.targets
    ]
    evidence = {
        (f"{target}:{copy}", case): with_other_bits(each, copy)
        for (target, case), each in run.evidence.items()
        for copy in range(times)
    }
    return Run(replace(run.report, targets=targets), evidence)


def with_other_bits(evidence: Evidence, copy: int) -> Evidence:
    def changed(frame: Frame) -> Frame:
        return dataclasses.replace(frame, data=(np.frombuffer(frame.data, np.uint8) ^ copy).tobytes())

    frames = (frame if frame.role == "input" else changed(frame) for frame in evidence.frames)
    return dataclasses.replace(evidence, frames=tuple(frames))


def measure(run: Run, machines: int) -> None:
    cases = sum(len(target.cases) for target in run.report.targets)
    print(f"{len(run.report.targets)} targets, {cases:,} cases, {len(run.evidence):,} with evidence")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "0.zip")
        timed("write", lambda: write_bundle(run, path))
        print(f"  {'size':<34}{path.stat().st_size / 1e6:7.3f} MB")
        opened = timed("open", lambda: read_bundle(path))
        timed("first case's lanes", lambda: opened.evidence[next(iter(opened.evidence))].frames[-1].values())
        timed("compare two", lambda: compare_runs(run, opened))
        if machines:
            for number in range(1, machines):
                os.link(path, Path(folder, f"{number}.zip"))
            timed(f"group {machines:,} reports", lambda: group_reports([Path(folder)]))
            for number in range(machines, 10 * machines):
                os.link(path, Path(folder, f"{number}.zip"))
            timed(f"group {10 * machines:,} reports", lambda: group_reports([Path(folder)]))


def main() -> None:
    run = default_run()
    measure(run, 500)
    measure(multiplied(run, 10), 0)


if __name__ == "__main__":
    main()
