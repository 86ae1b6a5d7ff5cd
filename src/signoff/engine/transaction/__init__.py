"""The task's lock, and the one write path."""
