"""A served gate, from the caller's side. httpx is loaded by the first request, not by this import."""

from signoff.sdk.client.client import Client

__all__ = ["Client"]
