"""A framework's shader, run as a maintainer would: `--new DIR --from SHADER`, and then real sizes in the manifest."""

import numpy as np
from msgspec import structs

from gpudiag.experiments.bare import propose
from gpudiag.experiments.load import load_experiment
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from tests.faults import FaultyTarget


def experiment_of(shader, flags, folder, tensors, step, uniforms):
    """Arrays in `tensors` are inputs, and shapes are outputs. `uniforms` may name more than the shader reads."""
    proposal = propose(shader, flags)
    (guessed,), tables = proposal.manifest["passes"], proposal.manifest["tensors"]
    for name, given in tensors.items():
        tables[name] = {"shape": list(np.shape(given) if isinstance(given, np.ndarray) else given[0]), "lanes": 1}
        dtype = given.dtype if isinstance(given, np.ndarray) else np.dtype(given[1])
        tables[name]["element"] = f"{dtype.kind}{8 * dtype.itemsize}"
        tables[name] |= {"values": given.ravel().tolist()} if isinstance(given, np.ndarray) else {}
    for name in tables.keys() - tensors.keys():  # never used with these uniforms
        tables[name]["values"] = 0
    wanted = guessed.get("uniforms", {})
    guessed["uniforms"] = {name: uniforms.get(name.rpartition(".")[2], 0) for name in wanted}
    guessed |= step
    proposal.write(folder)
    assert (folder / shader.name).read_text() == shader.read_text()
    return load_experiment(folder)


def attempt_of(target, experiment):
    return run_trial(target, Trial(experiment.cases[0], library=experiment.library))


def assert_right(target, experiment, expected):
    """It passes, and it does not once the output is damaged."""
    attempt = attempt_of(target, experiment)
    assert (attempt.result.verdict, attempt.result.values) == ("pass", expected.size), attempt.result
    damaged = FaultyTarget(target, damage=lambda job, outcome: with_outputs_reversed(outcome))
    assert attempt_of(damaged, experiment).result.verdict == "mismatch"
    return attempt


def with_outputs_reversed(outcome):
    passes = (
        structs.replace(
            each, reads={name: np.frombuffer(data, "u2")[::-1].tobytes() for name, data in each.reads.items()}
        )
        for each in outcome.passes
    )
    return structs.replace(outcome, passes=tuple(passes))
