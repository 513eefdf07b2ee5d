"""A file for each family of checks."""
