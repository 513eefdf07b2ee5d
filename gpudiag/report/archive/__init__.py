"""A report's files: writing, reading and migrating them, and the journal of a run under way."""
