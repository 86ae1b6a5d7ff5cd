"""Check the shell reader by running the commands that it passes. `python -m tests.sandbox --help` says how."""
