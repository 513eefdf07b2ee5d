"""A maintainer's own shaders and data, run as a check. An experiment is data only, and comes from a stranger."""
