"""CEL in pure Python, so that a condition gives the same answer on every platform.

No CEL package installs everywhere: Google's has no build for Alpine or Windows on ARM, and a dependency cannot be left
out for Alpine alone. tests/policy/test_cel.py compares this one with Google's.
"""
