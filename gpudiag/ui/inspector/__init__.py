"""The lane inspector's widgets."""
