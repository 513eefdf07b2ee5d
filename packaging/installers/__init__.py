"""One recipe for every system: Python, pinned wheels and gpudiag in one folder, wrapped for the system."""
