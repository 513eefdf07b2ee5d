"""`python -m gpudiag.cli.warm`: compiles the suite's Vulkan shaders ahead of time. It needs glslang, but no GPU."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from gpudiag.checks.catalog import select
from gpudiag.checks.check import Case
from gpudiag.errors import BadInput, Unavailable
from gpudiag.model.job import Job, Outcome
from gpudiag.model.target import TargetInfo
from gpudiag.running.attempt import Trial
from gpudiag.running.parallel import in_parallel
from gpudiag.running.runner import Runner
from gpudiag.running.trial import run_trial
from gpudiag.shader.dialects import OPTIONAL_FEATURES, vulkan_dialect
from gpudiag.shader.spirv.compile import SHIPPED_CACHE, InvalidShader, compiled
from gpudiag.sweep.functions import select_functions
from gpudiag.sweep.run import first_pass


class _Recorder:
    """A Vulkan target that has every feature, runs nothing, and keeps the sources that it is given."""

    slots = 1
    info = TargetInfo(
        id="vulkan",
        api="vulkan",
        renderer="",
        vendor="",
        driver="",
        software=True,
        dialect=vulkan_dialect(OPTIONAL_FEATURES),
        limits={
            "texture_size": 16_384,
            "workgroup_size": 1024,
            "shared_bytes": 32_768,
            "storage_bytes": 1 << 27,
            "subgroup_size": 32,
        },
    )

    def __init__(self) -> None:
        self.sources: set[str] = set()

    def run(self, job: Job, timeout: float, slot: int = 0) -> Outcome:
        self.sources.update(step.module.text for step in job.passes)
        return Outcome("stopped")

    def close(self) -> None:
        pass


def _alone_and_with_workarounds(case: Case) -> Iterator[Case]:
    yield case
    for name, axis in case.check.axes.items():
        if axis.role != "workload":
            yield from (case.changed(**{name: value}) for value in axis.values)


def vulkan_sources(cases: Sequence[Case], diagnosis: bool) -> set[str]:
    recorder = _Recorder()
    Runner(recorder).run_all([Trial(case) for case in cases], lambda attempt: None)
    if diagnosis:
        for variant in {each for case in cases for each in _alone_and_with_workarounds(case)}:
            run_trial(recorder, Trial(variant))
    return recorder.sources


def sweep_sources() -> set[str]:
    recorder = _Recorder()
    functions = select_functions(())
    for function in functions:
        run_trial(recorder, Trial(function.case))
    return recorder.sources | {first_pass(recorder, function).module.text for function in functions}


@click.command("warm")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=SHIPPED_CACHE)
@click.option("--only", multiple=True, metavar="PATTERN", help="A glob over case ids, a family, or a full id.")
@click.option("--diagnosis", is_flag=True, help="Also the shaders that confirm a fault and try workarounds.")
def warm_command(folder: Path, only: tuple[str, ...], diagnosis: bool) -> None:
    """Fill FOLDER, by default the cache that ships with gpudiag, with the suite's SPIR-V."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        sources = vulkan_sources(select(only), diagnosis) | (set() if only else sweep_sources())
        in_parallel(lambda source, _: compiled(source, [folder]), sources, os.cpu_count() or 1)
    except (BadInput, InvalidShader, OSError, Unavailable) as problem:
        raise click.ClickException(str(problem)) from None
    click.echo(f"{folder} holds the SPIR-V of {len(sources)} shaders.")


if __name__ == "__main__":
    warm_command()
