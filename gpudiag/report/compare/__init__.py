"""Reports beside each other, and beside the references."""
