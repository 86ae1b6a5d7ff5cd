"""The reader that a policy's entry names."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from typing import Any, Self

from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.masking import Scrubber
from signoff.policy.rules import READERS
from signoff.tools.runner import told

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
    return getattr(import_module(f"signoff.readers.{kind}"), kind.capitalize())(**json.loads(options))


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
            return Findings.failure(self._hiding(self.keys)(told(error)))
        hide = self._hiding(self.keys.get("database"))
        preview = replace(found.preview, evidence=hide(dict(found.preview.evidence)))
        return replace(found, preview=preview, unknown=hide(list(found.unknown)))

    @property
    def unset(self) -> list[str]:
        return [name for name in _VARIABLE.findall(str(self.keys)) if not os.environ.get(name)]

    def problem(self) -> str | None:
        """What is wrong with its options."""
        try:
            self.build()
        except Exception as error:
            return str(self._hiding(self.keys)(told(error)))
        return None

    def offline(self) -> Self:
        """For a policy's tests, which open no database. Where nothing gives the dialect, it is PostgreSQL's."""
        if "database" not in (keys := dict(self.keys)):
            return self
        url = _VARIABLE.sub(lambda found: os.environ.get(found[1], ""), keys.pop("database"))
        dialect = re.split(r"[+:]", url)[0] if "://" in url else "sqlite" if url else "postgres"
        return replace(self, keys={"dialect": dialect} | keys)

    @staticmethod
    def _hiding(part: Any) -> Scrubber:
        return Scrubber({(name,): os.environ.get(name) for name in _VARIABLE.findall(str(part))})
