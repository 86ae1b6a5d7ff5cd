"""Audit events and the links that chain them.

A link covers the event's metadata, the previous link and a salted commitment to the payload. Erasing
the payload and the salt therefore does not break the chain. docs/reference/audit.md gives the format.
"""

import hashlib
from functools import lru_cache

from pydantic_core import to_json

from signoff.model import times
from signoff.model.records import Event

GENESIS = "0" * 64
_SALT_LENGTH = 32

_LAYERS = {
    "intent": "proposed planning needs_input awaiting_approval superseded cancelled task question note",
    "decision": "vote approved rejected revoked denied expired refused control person policy grant freeze break_glass "
    "token login consent escalated channel notice observed erased key",
    "execution": "executing attempt operation stale outcome_unknown check restore order",
    "outcome": "succeeded failed errored partial needs_recovery abandoned receipt item resolution",
}
_LAYER_OF = {kind: layer for layer, kinds in _LAYERS.items() for kind in kinds.split()}


@lru_cache(256)
def layer(kind: str) -> str:
    """An event's audit layer. `action.<state>` is classed by the state, and any other kind by its first word."""
    subject, _, what = kind.partition(".")
    return _LAYER_OF[what if subject == "action" else subject]


def commitment(salt: str, payload: str) -> str:
    return hashlib.sha256((salt + payload).encode()).hexdigest()


def link(previous: str, event: Event) -> str:
    metadata = [previous, event.tenant, event.task_id, event.seq, times.iso(event.at), event.kind]
    metadata += [event.layer, event.who, event.action_id, event.plan_hash, event.commitment]
    # For a list of strings, nulls and small integers, this is RFC 8785.
    return hashlib.sha256(to_json(metadata)).hexdigest()


def opens(event: Event) -> bool:
    """Whether its payload matches its commitment, or has been erased."""
    if event.payload is None:
        return event.salt is None
    # With a salt of any length, the start of the payload could be moved into it.
    return len(event.salt or "") == _SALT_LENGTH and event.commitment == commitment(event.salt or "", event.payload)


def follows(previous: str, event: Event) -> bool:
    return event.link == link(previous, event) and opens(event)


#: The value of `names` in an approval event whose quorum counted all spellings of a name as one person.
FOLDED = "folded"
