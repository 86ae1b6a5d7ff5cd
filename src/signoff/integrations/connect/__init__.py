"""Puts the hook into a coding agent's settings, and takes it out."""
