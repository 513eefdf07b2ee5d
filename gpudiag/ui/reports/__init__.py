"""Exporting, replaying and comparing reports."""
