"""Running a stored failure again, here or with no gpudiag."""
