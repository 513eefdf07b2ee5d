"""The `gpudiag` command."""

from importlib import import_module
from typing import Any

import click

from gpudiag import __version__
from gpudiag.errors import BadInput

# Command: the module in this package that defines it as `<command>_command`.
_COMMANDS = {
    "targets": "listing",
    "list": "listing",
    "check": "check",
    "run": "experiment",
    "sweep": "sweep",
    "show": "reports",
    "replay": "reports",
    "compare": "reports",
    "repro": "reports",
    "window": "window",
}


class _BadUsage(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"gpudiag.cli.{_COMMANDS[cmd_name]}"), f"{cmd_name}_command")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        opens_window = not args or (args[0] not in _COMMANDS and not args[0].startswith("-"))
        return super().parse_args(ctx, ["window", *args] if opens_window else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInput as problem:
            from gpudiag.cli.terminal import printable

            raise _BadUsage(printable(str(problem))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gpudiag")
def main() -> None:
    """Does this GPU compute ML shaders correctly, and if not, why, and what cures it?

    With no command, gpudiag opens its window, on FILE (a report or an experiment) if one is given.
    """
