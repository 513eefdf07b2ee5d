"""Printing. Text from drivers and reports is never read as markup, and never moves the cursor."""

import re

import click
import msgspec
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from gpudiag.results import Verdict

VERDICT_STYLES: dict[Verdict, str] = {
    "crash": "bold red",
    "fault": "bold red",
    "mismatch": "bold magenta",
    "error": "bold magenta",
    "quirk": "yellow",
    "pass": "green",
    "skipped": "dim",
}


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def say(text: str = "", style: str = "", indent: int = 0, stderr: bool = False) -> None:
    console, line = Console(stderr=stderr), Text(printable(text), style)
    if console.is_terminal:
        console.print(Padding.indent(line, indent))
    else:
        console.print(Text(" " * indent) + line, soft_wrap=True)


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))
