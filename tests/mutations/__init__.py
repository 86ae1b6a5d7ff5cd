"""Remove each safety check in turn, and show that the tests then fail: `python -m tests.mutations`."""
