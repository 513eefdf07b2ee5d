"""Every input of a one-argument function, judged by the same rules as the builtin checks."""
