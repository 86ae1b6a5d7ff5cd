"""The policy file, its conditions, and the verdict that it gives on a call."""
