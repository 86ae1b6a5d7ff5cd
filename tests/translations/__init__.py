"""Keeps the catalogs in step with the source: `make translations`."""
