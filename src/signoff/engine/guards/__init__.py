"""Reasons to refuse a call."""
