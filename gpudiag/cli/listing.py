"""`gpudiag targets` and `gpudiag list`."""

import click

from gpudiag.checks.catalog import select
from gpudiag.cli.terminal import print_json, print_plain, say
from gpudiag.targets.discovery import discover
from gpudiag.targets.registry import BACK_ENDS

_BROWSER = f"Stands for {BACK_ENDS['webgl'].stands_for}. To test it, run: gpudiag check --target webgl"


@click.command("targets")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def targets_command(as_json: bool) -> None:
    """List every target, or why it is unavailable."""
    found = discover()
    found.close()
    if as_json:
        opened = [target.info for target in found.opened]
        print_json({"targets": opened, "unavailable": found.unavailable, "on_request": {"webgl": _BROWSER}})
        return
    for info in (target.info for target in found.opened):
        say(f"{info.id:<9} {info.renderer}{' (software)' if info.software else ''}", "bold")
        say(f"{info.driver}. Stands for {BACK_ENDS[info.api].stands_for}.", indent=10)
    for name, reason in found.unavailable.items():
        say(f"{name:<9} unavailable", "bold")
        say(reason, indent=10)
    say(f"{'webgl':<9} on request", "bold")
    say(_BROWSER, indent=10)


@click.command("list")
@click.argument("patterns", nargs=-1, metavar="[PATTERN]...")
def list_command(patterns: tuple[str, ...]) -> None:
    """List the default suite's case ids."""
    print_plain("\n".join(case.id for case in select(patterns)))
