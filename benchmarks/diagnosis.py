"""What the diagnosis adds to a run on `gl`, and how long an experiment takes. Mesa's shader cache is off."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import tomlkit

from gpudiag.checks.catalog import select
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_template
from gpudiag.session import Request, run_checks
from gpudiag.targets.discovery import open_target
from gpudiag.targets.target import Target
from tests.diagnosis.planted import leaky_float_mask, rough_exp
from tests.faults import FaultyTarget


def measure(label: str, target: Target, *patterns: str) -> None:
    marks: list[float] = []
    started = time.perf_counter()
    run = run_checks([target], Request(select(patterns)), on_diagnosis=lambda *_: marks.append(time.perf_counter()))
    suite, diagnosis = marks[0] - started, marks[-1] - marks[0]
    (report,) = run.report.targets
    faults = [finding for finding in report.findings if finding.verdict == "fault"]
    print(
        f"{label}: {len(report.cases)} cases in {suite:.2f} s, diagnosis {diagnosis:.2f} s ({diagnosis / suite:.0%}); "
        f"{len(faults)} fault(s) over {sum(len(each.cases) for each in faults)} cases, {len(report.findings)} findings"
    )


def measure_experiment(target: Target, rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_template(Path(folder)) / "experiment.toml"
        values = np.random.default_rng(1).random((rows, 1000), np.float32)
        np.save(Path(folder, "a.npy"), values)
        np.save(Path(folder, "expected.npy"), 2 * values)
        tensors = {"a": {"shape": values.shape, "values": "a.npy"}, "result": {"shape": values.shape}}
        step = {"shader": "shader.frag", "output": "result", "uniforms": {"scale": 2}}
        passes = [step | {"expected": {"values": "expected.npy"}}]
        manifest.write_text(tomlkit.dumps({"tensors": tensors, "passes": passes}), encoding="utf-8")
        started = time.perf_counter()
        experiment = load_experiment(manifest)
        (case,) = run_checks([target], Request(experiment.cases, library=experiment.library)).report.targets[0].cases
    print(f"an experiment of {case.values:,} values: {case.verdict} in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    gl = open_target("gl")
    measure("no fault", gl)
    measure("one fault, few cases", FaultyTarget(gl, leaky_float_mask), "binary.maximum")
    measure("one fault, ten times the cases", FaultyTarget(gl, leaky_float_mask), "binary", "nan")
    measure("a fault that nothing cures", FaultyTarget(gl, rough_exp), "softmax", "activation", "builtin.exp")
    measure_experiment(gl, 100)
    measure_experiment(gl, 1000)
    gl.close()
