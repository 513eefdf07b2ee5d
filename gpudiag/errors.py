"""Exceptions that cross layers."""


class BadInput(Exception):
    """Something that the user gave us is wrong. The message names the cause and is shown as it is."""


class Unsupported(Exception):
    """This target cannot run the case. The message becomes the reason beside `skipped`."""


class Unavailable(Exception):
    """A target cannot be opened. The message says why, and what to install."""
