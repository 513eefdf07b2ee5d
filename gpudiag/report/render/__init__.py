"""A report for people and for CI systems."""
