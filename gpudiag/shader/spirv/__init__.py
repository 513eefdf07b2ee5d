"""SPIR-V: compiling to it, reading it, and what a module declares."""
