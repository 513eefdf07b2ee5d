"""`gpudiag run`."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from gpudiag.checks.check import Case
from gpudiag.cli.check import Options, check_and_exit, check_options
from gpudiag.errors import BadInput
from gpudiag.experiments.experiment import Experiment
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.write import write_template


@click.command("run", short_help="Run an experiment: a maintainer's own shaders and data.")
@click.argument("path", type=click.Path(path_type=Path), metavar="EXPERIMENT")
@click.option("--new", is_flag=True, help="First make EXPERIMENT, a new folder, from the template.")
@check_options
def run_command(path: Path, new: bool, **values: Any) -> None:
    """Run an experiment (a folder or .zip): a maintainer's own shaders and data."""
    options = Options(**values)
    if path.resolve() in (output.resolve() for output in (options.report, options.junit) if output):
        raise BadInput(f"{path} is the experiment itself. Choose another file to write to.")
    experiment = load_experiment(write_template(path) if new else path)
    chosen = [case for pattern in options.only for case in _matches(experiment, pattern.strip())]
    check_and_exit(list(dict.fromkeys(chosen)) or experiment.cases, experiment.cases, experiment.library, options)


def _matches(experiment: Experiment, pattern: str) -> list[Case]:
    if cases := [case for case in experiment.cases if fnmatchcase(case.id, pattern)]:
        return cases
    name, _, choices = pattern.partition(":")
    if name != experiment.check.name:
        raise BadInput(f"No case matches {pattern!r}. There are: {', '.join(case.id for case in experiment.cases)}")
    return [experiment.check.parse(choices, experiment.library)] if choices else experiment.cases
