"""Reports: writing, reopening, comparing, replaying, and reproducers that need no gpudiag."""
