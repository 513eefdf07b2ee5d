"""`gpudiag [FILE]`: the window."""

import os
import sys
from difflib import get_close_matches
from pathlib import Path

import click

from gpudiag.errors import BadInput

_WITHOUT_WINDOW = "'gpudiag check' needs no window."


@click.command("window", hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("file", nargs=-1, type=click.UNPROCESSED)
def window_command(file: tuple[str, ...]) -> None:
    """Open the window, on FILE (a report or an experiment) if one is given."""
    path = _existing(file) if file else None
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise BadInput(f"There is no display to open the window on. {_WITHOUT_WINDOW}")
    try:
        from gpudiag.ui.app import run_app
    except ImportError as missing:
        raise BadInput(
            f"The window needs Qt and its system libraries ({missing}). On Debian or Ubuntu, install libegl1 libgl1 "
            f"libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon0. {_WITHOUT_WINDOW}"
        ) from None
    sys.exit(run_app(path))


def _existing(words: tuple[str, ...]) -> Path:
    """Any word that is not a command ends up here, so it may be a mistyped one."""
    root = click.get_current_context().find_root()
    if not os.path.exists(words[0]):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        commands = root.command.list_commands(root) if isinstance(root.command, click.Group) else []
        hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(words[0].lower(), commands, 1))
        raise click.UsageError(f"There is no command or file named {words[0]!r}.{hint}", root)
    if len(words) > 1:
        raise click.UsageError("The window opens one file. 'gpudiag compare' takes several.", root)
    return Path(words[0])
