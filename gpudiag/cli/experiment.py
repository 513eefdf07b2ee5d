"""`gpudiag run`."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from gpudiag.checks.check import Case
from gpudiag.cli.check import Options, check_and_exit, check_options
from gpudiag.cli.terminal import say
from gpudiag.errors import BadInput
from gpudiag.experiments.bare import SHADER_SUFFIXES, Proposal, is_shader, load_proposal, propose
from gpudiag.experiments.experiment import Experiment
from gpudiag.experiments.load import load_experiment
from gpudiag.experiments.manifest import MANIFEST, TO_GIVE
from gpudiag.experiments.sources import Flags
from gpudiag.experiments.write import write_template
from gpudiag.model.ids import CaseId
from gpudiag.shader.assemble import PRESETS
from gpudiag.wording import listed

_DEFINITION = re.compile(r"([A-Za-z_]\w{0,63})(?:=(.*))?", re.ASCII)


@click.command("run", short_help="Run your own shader, or an experiment.")
@click.argument("path", type=click.Path(path_type=Path), metavar="SHADER|EXPERIMENT")
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro, by default as 1.")
@click.option(
    "-I",
    "folders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also look here for included files.",
)
@click.option(
    "--preset",
    type=click.Choice(PRESETS, case_sensitive=False),
    metavar="NAME",
    help=f"A framework's macros: {', '.join(PRESETS)}.",
)
@click.option("--new", is_flag=True, help="First make EXPERIMENT, a new folder, from the template.")
@click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path),
    metavar="SHADER",
    help="With --new: only write the experiment that 'run SHADER' would run.",
)
@check_options
def run_command(
    path: Path,
    defines: tuple[str, ...],
    folders: tuple[Path, ...],
    preset: str | None,
    new: bool,
    source: Path | None,
    **values: Any,
) -> None:
    """Run a .frag, .comp or .spv file as it is, or an experiment: a folder or .zip of shaders and data."""
    options, flags = Options(**values), Flags(dict(map(_definition, defines)), folders, preset or "")
    if path.resolve() in (output.resolve() for output in (options.report, options.junit) if output):
        raise BadInput(f"{path} is the experiment itself. Choose another file to write to.")
    if source:
        if not new or not is_shader(source):
            raise BadInput(f"--from goes with --new, and takes a {listed(SHADER_SUFFIXES, 'or')} file.")
        _write_proposal(propose(source, flags), path, options.quiet)
        return
    if is_shader(path) and not new:
        proposal = propose(path, flags)
        experiment = load_proposal(proposal, path)
        if proposal.may_compile and not options.quiet:
            say("Guessed from its declarations; to change them, use --new DIR --from SHADER.", stderr=True)
            for line in proposal.summary():
                say(line, "dim", 2, stderr=True)
    else:
        experiment = load_experiment(write_template(path) if new else path, flags)
    chosen = [case for pattern in options.only for case in _matches(experiment, pattern.strip())]
    check_and_exit(list(dict.fromkeys(chosen)) or experiment.cases, experiment.cases, experiment.library, options)


def _definition(text: str) -> tuple[str, str]:
    if not (match := _DEFINITION.fullmatch(text)):
        raise BadInput(f"-D takes NAME or NAME=VALUE, not {text!r}.")
    return match[1], "1" if match[2] is None else match[2]


def _write_proposal(proposal: Proposal, folder: Path, quiet: bool) -> None:
    proposal.write(folder)
    if not quiet:
        to_give = f'Give {listed(proposal.to_give)} there, in place of "{TO_GIVE}". ' if proposal.to_give else ""
        say(f"Wrote {folder / MANIFEST}. {to_give}Then: gpudiag run {folder}")
        if not proposal.may_compile:
            say("The shader does not compile as it is, so the guesses may be wrong. Does it need -D or -I?", "yellow")


def _matches(experiment: Experiment, pattern: str) -> list[Case]:
    if cases := [case for case in experiment.cases if fnmatchcase(case.id, pattern)]:
        return cases
    name, choices = CaseId.parse(pattern)
    if name != experiment.check.name:
        raise BadInput(f"No case matches {pattern!r}. There are: {', '.join(case.id for case in experiment.cases)}")
    return [experiment.check.parse(choices, experiment.library)] if choices else experiment.cases
