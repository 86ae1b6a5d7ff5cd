"""What a grant that is made from one call requires to stay as it was. Secrets are compared by keyed digests."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from signoff.engine.planning.draft import Draft, unsealed
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import canonical
from signoff.model.grant_offer import GrantOffer


@dataclass(frozen=True)
class Pins:
    #: The action from which the grant was made.
    like: str
    #: The digest of each argument that must be the same.
    same: dict[str, str]
    #: That call's other arguments. They may have any value.
    free: list[str]
    #: Whether a call may have arguments that that one lacked.
    more: bool
    #: Where a hosted tool must run, if that is pinned.
    folder: str | None
    #: If it is the grant that the call's card offered.
    offer: GrantOffer | None = None
    #: Whether it covers a call that has been done before.
    repeats: bool = False

    @classmethod
    def of(cls, core: Core, loaded: Loaded, same: Collection[str], *, more: bool, folder: bool, repeats: bool) -> Pins:
        args = unsealed(core, loaded)["args"]
        where = loaded.plan.head.get("folder") if folder else None
        return cls(loaded.row.id, _digests(core, args, same), sorted(args.keys() - same), more, where, repeats=repeats)

    @classmethod
    def offered(cls, core: Core, loaded: Loaded, offer: GrantOffer) -> Pins:
        args = unsealed(core, loaded)["args"]
        return cls(
            loaded.row.id, _digests(core, args, args.keys() - offer.free), offer.free, False, offer.folder, offer
        )

    @classmethod
    def loads(cls, text: str | None) -> Pins | None:
        if not text:
            return None
        offer = (stored := json.loads(text)).pop("offer", None)
        return cls(**stored, offer=offer and GrantOffer(**offer))

    def dumps(self) -> str:
        return json.dumps({name: value for name, value in asdict(self).items() if value or name != "offer"})


def hold(core: Core, draft: Draft, is_repeat: bool, stored: str | None) -> bool:
    """Whether a grant with these pins, or with none, can cover the call."""
    pins, args = Pins.loads(stored), draft.given or {}
    if pins is None:
        return not is_repeat
    if is_repeat and not pins.repeats:
        return False
    hosted = json.loads(draft.tool.spec.hosted) if draft.tool and draft.tool.spec.hosted else {}
    no_more = pins.more or args.keys() <= {*pins.same, *pins.free}
    return no_more and pins.folder in (None, hosted.get("folder")) and _digests(core, args, pins.same) == pins.same


def _digests(core: Core, args: Mapping[str, Any], names: Collection[str]) -> dict[str, str]:
    return {name: core.keys.digest(f"pin {canonical.dumps(args[name])}") for name in names if name in args}
