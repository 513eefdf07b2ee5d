"""Trying the built installers as their users would."""
