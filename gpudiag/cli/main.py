"""The `gpudiag` command."""

import ctypes
import io
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from gpudiag import __version__
from gpudiag.errors import BadInput
from gpudiag.logfile import log_path, start_log
from gpudiag.memory import tune_memory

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
    "recover": "reports",
    "window": "window",
}

_log = logging.getLogger(__name__)


class _BadUsage(click.ClickException):
    exit_code = 2


class _Interrupted(click.ClickException):
    exit_code = 3  # click's own 1 would read as a fault


class _Commands(click.Group):
    def __call__(self) -> Any:
        """The whole process, unlike `main`, which tests call."""
        # numpy's linear algebra is never used, and starting a thread for each core delays every process.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        tune_memory()
        try:
            _prepare_streams()
            start_log()
            # Windows' shells leave wildcards to the program. They name files only for `compare`; elsewhere, cases.
            return self.main(prog_name="gpudiag", windows_expand_args=sys.argv[1:2] == ["compare"])
        except Exception as error:
            _log.exception("gpudiag failed")
            message = f"gpudiag itself failed: {type(error).__name__}: {error}\nThe details are in {log_path()}"
            _alert(message)
            with suppress(OSError):
                click.echo(_printable(message), err=True)
            sys.exit(3)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"gpudiag.cli.{_COMMANDS[cmd_name]}"), f"{cmd_name}_command")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["window", *args] if _opens_window(args) else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInput as problem:
            _log.warning("Refused: %r", str(problem))
            _alert(str(problem))
            raise _BadUsage(_printable(str(problem))) from None
        except click.UsageError as problem:
            _alert(problem.message)
            raise
        except (KeyboardInterrupt, EOFError, click.Abort):
            raise _Interrupted("Interrupted.") from None
        except BrokenPipeError:
            raise click.exceptions.Exit(_Interrupted.exit_code) from None


def _printable(text: str) -> str:
    from gpudiag.cli.terminal import printable  # rich is slow to import, and the window does without it

    return printable(text)


def _prepare_streams() -> None:
    """Printing must not fail for want of a console, or on a letter that the console's code page lacks."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # a windowed program on Windows
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _alert(message: str) -> None:
    """Whoever clicks an icon on Windows has no terminal to read in."""
    if sys.platform == "win32" and sys.__stderr__ is None and _opens_window(sys.argv[1:]):
        ctypes.windll.user32.MessageBoxW(None, message, "gpudiag", 0x10)  # Qt may be the very thing that failed


def _opens_window(args: list[str]) -> bool:
    return not args or (args[0] not in _COMMANDS and not args[0].startswith("-"))


def _print_log_path(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(log_path())
        ctx.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gpudiag")
@click.option(
    "--log-path",
    is_flag=True,
    expose_value=False,
    callback=_print_log_path,
    help="Show where the log file is and exit.",
)
def main() -> None:
    """Does this GPU compute ML shaders correctly, and if not, why, and what cures it?

    With no command, gpudiag opens its window, on FILE (a report, an experiment or a shader) if one is given.
    """
