"""GLSL: directives, macros, one syntax tree, and what is read from it or done to it."""
