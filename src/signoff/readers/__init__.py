"""Readers give each call to a general tool its own effects and preview."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from signoff.model.findings import Findings, Reader

if TYPE_CHECKING:
    from signoff.readers.files import Files
    from signoff.readers.http import Http
    from signoff.readers.shell import Shell
    from signoff.readers.sql import Sql

__all__ = ["Files", "Findings", "Http", "Reader", "Shell", "Sql"]


def __getattr__(name: str) -> Any:
    """Each reader is in the module of its name, and is imported on first use, so that none loads another's parser."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
