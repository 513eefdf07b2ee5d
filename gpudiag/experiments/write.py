"""Makes a new experiment's folder, from a case or from the template."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import numpy as np
import tomlkit

from gpudiag.checks.catalog import is_listed
from gpudiag.checks.plan import Plan, Step, Tensor
from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.experiment import ExperimentCheck, Tolerance
from gpudiag.experiments.manifest import MANIFEST
from gpudiag.numerics import Array
from gpudiag.numerics.bounds import Bounds
from gpudiag.paths import RESOURCES
from gpudiag.running.attempt import Attempt
from gpudiag.running.jobs import Prepared
from gpudiag.running.names import undeclared_ports, undeclared_uniforms
from gpudiag.shader.assemble import Shader
from gpudiag.shader.glsl.includes import with_includes
from gpudiag.shader.library import Library


def write_template(folder: Path) -> Path:
    """Raises BadInput unless the folder is new or empty."""
    return write_folder(folder, {path.name: path.read_bytes() for path in (RESOURCES / "experiment").iterdir()})


def write_experiment(attempt: Attempt, folder: Path) -> Path:
    """The case as it ran, with what a `pass` accepts as the expected values. Raises BadInput as `write_template`."""
    prepared, case = attempt.prepared, attempt.case
    if not prepared:
        raise BadInput(f"{case.id} did not get as far as a job, so it cannot be saved. {attempt.result.reason}")
    arrays: dict[str, Array] = {}
    plan, variants = attempt.trial.plan(attempt.info), _variants(attempt, prepared)
    manifest: dict[str, Any] = {
        "name": case.check.name.removeprefix("experiment."),
        "description": f"Made from {case.id}",
        "variants": {name: [case.axes[name]] for name in variants},
        "tensors": {tensor.name: _tensor_table(tensor, arrays) for tensor in plan.tensors},
        "passes": [
            _pass_table(*pair, attempt, set(variants)) for pair in zip(plan.steps, prepared.shaders, strict=True)
        ],
    }
    tolerances = case.check.compared if isinstance(case.check, ExperimentCheck) else {}
    bounds = {each.tensor: each.bounds for each in attempt.frames if each.role == "output"}
    tables = [_expected_table(bounds.get(name), tolerances.get(name), arrays) for name in plan.steps[-1].outputs]
    if any(tables):
        manifest["passes"][-1]["expected"] = tables if len(tables) > 1 else tables[0]
    paths = {path for shader in prepared.shaders for path in shader.paths}.union(*variants.values())
    sources = attempt.trial.library.files()
    files = {step.shader: step.module.code for step in plan.steps if step.module}
    files |= {
        _placed(path, attempt): sources[path].encode()
        for path in paths - files.keys()
        if not path.startswith("presets/")
    }
    # Another target may take a branch that includes other files.
    files |= {} if is_listed(case.check) else _own_includes(plan, attempt.trial.library)
    files |= {name: _npy(values) for name, values in arrays.items()}
    return write_folder(folder, files | {MANIFEST: tomlkit.dumps(manifest).encode()})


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
    keeps_place = path.startswith("snippets/") or not is_listed(attempt.case.check)
    return path if keeps_place else "_".join(PurePosixPath(path).parts[1:] or [path])


def _tensor_table(tensor: Tensor, arrays: dict[str, Array]) -> dict[str, Any]:
    fields = msgspec.to_builtins(tensor.layout)
    table = {"layout": fields.pop("kind"), **fields}
    if tensor.values is not None:
        # The index keeps names that differ only in letter case apart.
        table["values"] = f"data/{len(arrays) + 1}-{tensor.name}.npy"
        arrays[table["values"]] = tensor.layout.unpack(tensor.layout.pack(tensor.values))
    return table | {
        key: value for key, value in (("zero_padding", tensor.zero_padding), ("format", tensor.format)) if value
    }


def _pass_table(step: Step, shader: Shader, attempt: Attempt, variants: set[str]) -> dict[str, Any]:
    assert attempt.prepared
    library, tensors = attempt.trial.library, attempt.prepared.oracle.layouts
    undeclared, given = undeclared_uniforms(step, shader, library, tensors), step.specialization
    unbound = undeclared_ports(step, shader, library)
    fixed = {name: value for name, value in attempt.case.axes.items() if name not in variants | {"stage"}}
    table = {
        "shader": _placed(step.shader, attempt),
        "output": list(step.outputs) if step.further_outputs else step.output,
        "entry": step.module.entry if step.module else "",
        "title": step.title,
        "stage": step.runs_as,
        "groups": [int(count) for count in step.groups] if step.runs_as == "compute" else [],
        "workgroup": list(step.options.workgroup),
        "include": list(step.options.folders),
        "preset": step.options.preset,
        "specialization": dict(given) if isinstance(given, Mapping) else [np.asarray(each).item() for each in given],
        "defines": dict(step.options.defines),
        "float_controls": list(step.float_controls),
        "bind": {name: tensor for name, tensor in step.bind.items() if name not in unbound},
        "constants": fixed | {name: str(value) for name, value in step.constants.items()},
        "uniforms": {
            name: np.asarray(value).tolist() for name, value in step.uniforms.items() if name not in undeclared
        },
    }
    return {key: value for key, value in table.items() if value}


def _own_includes(plan: Plan, library: Library) -> dict[str, bytes]:
    files, glsl = library.files(), (step for step in plan.steps if not step.module)
    reached = (with_includes(step.shader, files[step.shader], step.options.folders, files.get) for step in glsl)
    return {path: text.encode() for each in reached for path, text in each.items()}


def _expected_table(bounds: Bounds | None, tolerance: Tolerance | None, arrays: dict[str, Array]) -> dict[str, Any]:
    if not bounds:
        return vars(tolerance) if tolerance else {}
    low, high = bounds.lo, bounds.hi
    if bounds.needed:
        low, high = np.maximum(low, bounds.needed[0]), np.minimum(high, bounds.needed[1])
    named = {"values": bounds.ideal, "low": low, "high": high}
    paths = {key: f"data/{len(arrays) + 1}-expected-{key}.npy" for key in named}
    arrays.update({paths[key]: values for key, values in named.items()})
    return paths


def _npy(values: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def write_folder(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Raises BadInput unless the folder is new or empty."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty. Choose a new or empty folder, so that nothing is overwritten.")
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except OSError as problem:
        raise BadInput(f"Cannot write to {folder}: {problem.strerror}.") from None
    return folder
