"""Makes a new experiment's folder, from a case or from the template."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import numpy as np
import tomlkit

from gpudiag.checks.plan import Step, Tensor
from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.experiment import ExperimentCheck
from gpudiag.experiments.load import mentions
from gpudiag.experiments.manifest import MANIFEST
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.paths import RESOURCES
from gpudiag.running.jobs import Prepared, stage_of
from gpudiag.running.trial import Attempt


def write_template(folder: Path) -> Path:
    """Raises BadInput unless the folder is new or empty."""
    return _write(folder, {path.name: path.read_bytes() for path in (RESOURCES / "experiment").iterdir()})


def write_experiment(attempt: Attempt, folder: Path) -> Path:
    """The case as it ran, with what a `pass` accepts as the expected values. Raises BadInput as `write_template`."""
    prepared, case = attempt.prepared, attempt.trial.case
    if not prepared:
        raise BadInput(f"{case.id} did not get as far as a job, so it cannot be saved. {attempt.result.reason}")
    arrays: dict[str, Array] = {}
    variants = _variants(attempt, prepared)
    manifest: dict[str, Any] = {
        "name": case.check.name.removeprefix("experiment."),
        "description": f"Made from {case.id}",
        "variants": {name: [case.axes[name]] for name in variants},
        "tensors": {tensor.name: _tensor_table(tensor, arrays) for tensor in prepared.plan.tensors},
        "passes": [_pass_table(step, attempt, set(variants)) for step in prepared.plan.steps],
    }
    output = attempt.frames[-1] if attempt.frames else None
    if output and output.bounds:
        manifest["passes"][-1]["expected"] = _expected_table(output.bounds, arrays)
    elif isinstance(case.check, ExperimentCheck) and case.check.tolerance:
        manifest["passes"][-1]["expected"] = vars(case.check.tolerance)
    paths = {path for shader in prepared.shaders for path in shader.paths}.union(*variants.values())
    sources = attempt.trial.library.files()
    files = {_placed(path, attempt): sources[path].encode() for path in paths}
    files |= {name: _npy(values) for name, values in arrays.items()}
    return _write(folder, files | {MANIFEST: tomlkit.dumps(manifest).encode()})


def _variants(attempt: Attempt, prepared: Prepared) -> dict[str, set[str]]:
    """For each snippet axis, the files of the variants that can be swapped in with nothing else changed."""
    trial, found = attempt.trial, {}
    for name in trial.case.axes:
        if not trial.library.variants(name):
            continue
        paths: set[str] = set()
        for variant in trial.library.variants(name):
            try:
                other = replace(trial, case=trial.case.changed(**{name: variant})).prepare(attempt.info)
            except (Unsupported, BadInput):
                continue
            if other.job.resources == prepared.job.resources:
                paths.update(path for shader in other.shaders for path in shader.paths if path.startswith("snippets/"))
        if f"snippets/{name}/{trial.case.axes[name]}.glsl" in paths:
            found[name] = paths
    return found


def _placed(path: str, attempt: Attempt) -> str:
    """A shipped entry shader moves out of its folder, so that nothing takes the copy for the original."""
    keeps_place = path.startswith("snippets/") or not attempt.trial.case.check.shipped
    return path if keeps_place else "_".join(PurePosixPath(path).parts[1:] or [path])


def _tensor_table(tensor: Tensor, arrays: dict[str, Array]) -> dict[str, Any]:
    fields = msgspec.to_builtins(tensor.layout)
    table = {"layout": fields.pop("kind"), **fields}
    if tensor.values is not None:
        # The index keeps names that differ only in letter case apart.
        table["values"] = f"data/{len(arrays) + 1}-{tensor.name}.npy"
        arrays[table["values"]] = tensor.layout.unpack(tensor.layout.pack(tensor.values))
    return table | ({"zero_padding": True} if tensor.zero_padding else {})


def _pass_table(step: Step, attempt: Attempt, variants: set[str]) -> dict[str, Any]:
    library = attempt.trial.library
    fixed = {name: value for name, value in attempt.trial.case.axes.items() if name not in variants | {"stage"}}
    table = {
        "shader": _placed(step.shader, attempt),
        "output": step.output,
        "title": step.title,
        "stage": stage_of(step),
        "groups": [int(count) for count in step.groups] if stage_of(step) == "compute" else [],
        "specialization": [int(value) for value in step.specialization],
        "float_controls": list(step.float_controls),
        "bind": dict(step.bind),
        "constants": fixed | {name: str(value) for name, value in step.constants.items()},
        "uniforms": {
            name: np.asarray(value).tolist()
            for name, value in step.uniforms.items()
            if mentions(name, step.shader, library)
        },
    }
    return {key: value for key, value in table.items() if value}


def _expected_table(bounds: Bounds, arrays: dict[str, Array]) -> dict[str, str]:
    low, high = bounds.lo, bounds.hi
    if bounds.needed:
        low, high = np.maximum(low, bounds.needed[0]), np.minimum(high, bounds.needed[1])
    named = {"values": bounds.ideal, "low": low, "high": high}
    arrays.update({f"data/expected-{key}.npy": values for key, values in named.items()})
    return {key: f"data/expected-{key}.npy" for key in named}


def _npy(values: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def _write(folder: Path, files: Mapping[str, bytes]) -> Path:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty. Choose a new or empty folder, so that nothing is overwritten.")
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except OSError as problem:
        raise BadInput(f"Cannot write to {folder}: {problem.strerror}.") from None
    return folder
