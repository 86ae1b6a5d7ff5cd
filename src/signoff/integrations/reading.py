"""Run a reader in a tool's host: the host's own, or the one that the policy names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from signoff.model.findings import Findings, Reader
from signoff.model.hosting import Reading
from signoff.readers.named import Named
from signoff.runtime.io import IO
from signoff.tools import runner


async def take(io: IO, name: str, asked: Reading, own: Reader | None, defaults: Mapping[str, Any]) -> Reading:
    """The policy's reader comes first. What the host's own reader forbids stays forbidden."""
    args = asked.defaults | asked.args
    found = None if own is None else await runner.read(io, name, own, args)
    if asked.reader and not (found and found.forbidden):
        found = await runner.read(io, name, Named(asked.reader, defaults, own), args)
    return replace(asked, value=(found or Findings.failure("this host has no reader for the tool")).as_json())
