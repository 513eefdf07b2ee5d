"""The Check screen: choosing targets, progress, and the results."""
