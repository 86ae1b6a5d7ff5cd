"""Run a reader in a tool's host: the host's own, or the one that the policy names."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from signoff import readers
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings, Reader
from signoff.model.hosting import Reading
from signoff.model.masking import Scrubber
from signoff.policy.rules import READERS
from signoff.runtime.io import IO
from signoff.tools import runner

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _expanded(value: Any) -> Any:
    def variable(found: re.Match[str]) -> str:
        if not (text := os.environ.get(found[1])):
            why = f"the policy names the variable {found[1]}, which is not set where the tool runs"
            raise SignoffError("invalid_policy", why)
        return text

    if isinstance(value, list):
        return list(map(_expanded, value))
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


@lru_cache(64)
def _built(kind: str, options: str, _folder: str) -> Any:
    """A relative path is taken from the working folder, which is therefore part of the key."""
    return getattr(readers, kind.capitalize())(**json.loads(options))


@dataclass(frozen=True)
class Named:
    """The reader that these keys of a policy name. `defaults` are the host's options, for those that it takes."""

    keys: Mapping[str, Any]
    defaults: Mapping[str, Any]
    #: The host's own reader. One that has `with_options` knows the tool better, and may take the policy's keys itself.
    own: Any = None

    def build(self) -> Any:
        options = {key: _expanded(value) for key, value in self.keys.items()}
        if hasattr(self.own, "with_options") and (own := self.own.with_options(options)):
            return own
        takes = READERS[kind := options.pop("reader")]
        if protected := [*options.get("protected", ()), *self.defaults.get("protected", ())]:
            options["protected"] = protected
        options = {key: value for key, value in {**self.defaults, **options}.items() if key in ("of", *takes)}
        return _built(kind, json.dumps(options, default=os.fspath), os.getcwd())  # noqa: PTH109

    def read(self, args: Mapping[str, Any], /) -> Findings:
        try:
            found: Findings = self.build().read(args)
        except Exception as error:
            return Findings.failure(self._hiding(self.keys)(runner.told(error)))
        hide = self._hiding(self.keys.get("database"))
        preview = replace(found.preview, evidence=hide(dict(found.preview.evidence)))
        return replace(found, preview=preview, unknown=hide(list(found.unknown)))

    @staticmethod
    def _hiding(part: Any) -> Scrubber:
        return Scrubber({(name,): os.environ.get(name) for name in _VARIABLE.findall(str(part))})


async def take(io: IO, name: str, asked: Reading, own: Reader | None, defaults: Mapping[str, Any]) -> Reading:
    """The policy's reader comes first. What the host's own reader forbids stays forbidden."""
    args = asked.defaults | asked.args
    found = None if own is None else await runner.read(io, name, own, args)
    if asked.reader and not (found and found.forbidden):
        found = await runner.read(io, name, Named(asked.reader, defaults, own), args)
    return replace(asked, value=(found or Findings.failure("this host has no reader for the tool")).as_json())
