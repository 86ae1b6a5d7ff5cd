"""Sync and async, the shared loop, ids, tracing and private files."""
