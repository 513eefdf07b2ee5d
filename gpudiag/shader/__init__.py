"""The one front end: all that reads, compiles or rewrites a shader."""
