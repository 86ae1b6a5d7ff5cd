"""Telling people: who is told of what, through which channels, and what comes back from chat."""
