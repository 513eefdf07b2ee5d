"""Declarations. Every module in `families` that has a `CHECKS` list joins the suite."""
