"""Printing. Text from drivers and reports is never read as markup, and never moves the cursor."""

import os
import re

import click
import msgspec
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from gpudiag.model.results import Verdict

VERDICT_STYLES: dict[Verdict, str] = {
    "crash": "bold red",
    "fault": "bold red",
    "hazard": "bold red",
    "mismatch": "bold magenta",
    "error": "bold magenta",
    "quirk": "yellow",
    "pass": "green",
    "skipped": "dim",
}


class Terminal(Console):
    def on_broken_pipe(self) -> None:
        """Whoever was reading has had enough, as `head` does. rich would exit with 1, which reads as a fault."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def say(text: str = "", style: str = "", indent: int = 0, stderr: bool = False) -> None:
    console, line = Terminal(stderr=stderr), Text(printable(text), style)
    if console.is_terminal:
        console.print(Padding.indent(line, indent))
    else:
        console.print(Text(" " * indent) + line, soft_wrap=True)


def print_json(value: object) -> None:
    print_plain(msgspec.json.encode(value))


def print_plain(text: str | bytes) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        Terminal().on_broken_pipe()
