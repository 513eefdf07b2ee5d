"""The live editor's widgets."""
