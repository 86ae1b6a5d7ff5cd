"""Readers give each call to a general tool its own effects and preview."""

from signoff.model.findings import Findings, Reader
from signoff.readers.shell import Shell

__all__ = ["Findings", "Reader", "Shell"]
