"""The user's own browser."""
