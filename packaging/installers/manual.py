"""The man page, from the commands' own help, so that the two cannot drift apart."""

import inspect

import click

from gpudiag.cli.main import main
from installers.common import filled


def man_page() -> str:
    top = click.Context(main, info_name="gpudiag")
    lines = []
    for name in main.list_commands(top):
        command = main.get_command(top, name)
        if not command or command.hidden:
            continue
        context = click.Context(command, top, name)
        lines += [".SS " + _roff(" ".join([name, *command.collect_usage_pieces(context)]))]
        lines += [_roff(inspect.cleandoc(command.help or "").replace("\b", ""))]
        for parameter in command.params:
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
                lines += [".TP", rf"\fB{_roff(record[0])}\fR", _roff(record[1])]
    return filled("linux/gpudiag.1", commands="\n".join(lines))


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    return "\n".join(rf"\&{line.strip()}" if line.strip() else ".PP" for line in escaped.splitlines())
