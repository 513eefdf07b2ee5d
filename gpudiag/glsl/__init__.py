"""From shader files and a case's choices to the exact text that a driver gets."""
