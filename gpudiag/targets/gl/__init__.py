"""OpenGL and OpenGL ES."""
