"""The policies that bind a call: the database's active one and, if it is another, that of the call's program."""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signoff.model.errors import SignoffError
from signoff.model.records import ActionRow, PolicyRow
from signoff.policy import both, file, replacement
from signoff.policy.rules import Policy
from signoff.store.session import Session

log = logging.getLogger("signoff")


@dataclass
class Own:
    """This program's `policy=`."""

    policy: Policy
    source: file.Source
    #: Tells this program's policy from others on the database: the file's path, or else the program's.
    name: str
    #: When the program next notes in the database that it is at work. 0 until it first has.
    next_note: float = 0.0

    @classmethod
    def read(cls, given: str | os.PathLike[str] | Mapping[str, Any]) -> Own:
        source = file.read(given)
        path = next(iter(sys.argv), "") if isinstance(given, Mapping) else given
        return cls(file.parse(source), source, str(Path(path).absolute()))


class Binding:
    def __init__(self, own: Own | None) -> None:
        self._own = own
        # The default is not stored, and the plans made under it name its version.
        default = Policy.model_validate({})
        self._stored: dict[str | None, Policy] = {None: default, default.version: default}
        self._joined: dict[tuple[str, str], Policy] = {}
        self._warned: tuple[str, str] | None = None

    def stored(self, session: Session, version: str | None) -> Policy:
        if version not in self._stored:
            if (row := session.get(PolicyRow, version)) is None:
                raise SignoffError("invalid_policy", f"The policy {version} is missing from the database.")
            self._stored[version] = Policy.model_validate(json.loads(row.body))
        return self._stored[version]

    def of(self, session: Session, active_version: str | None, row: ActionRow | None) -> Policy:
        """A process whose own policy is the active one, or that has none, keeps to that of the call's program."""
        active = self.stored(session, active_version)
        if row and row.tool == replacement.TOOL:
            return replacement.Replacement.of(active)
        if self._own and self._own.policy.version != active.version:
            own = self._own.policy
        else:
            own = self.stored(session, row.own_policy) if row and row.own_policy else active
        if own.version == active.version:
            return active
        if (pair := (active.version, own.version)) not in self._joined:
            self._joined[pair] = both.Both.of(active, own)
        if self._own and self._own.policy is own and self._own.next_note and self._warned != pair:
            self._warned = pair
            text = "This program's policy (%s, version %s) is not the active one (%s), so its calls must pass both. %s"
            log.warning(text, self._own.source.name, own.version, active.version, both.HOW_TO_END)
        return self._joined[pair]
