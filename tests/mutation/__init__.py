"""Measures the suite by planting faults under it: `python -m tests.mutation`."""
