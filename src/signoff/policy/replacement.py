"""The rules under which a request to replace the policy is judged."""

from __future__ import annotations

from signoff.policy.rules import Policy, Rule

TOOL = "signoff.policy"


class Replacement(Policy):
    """Only `changes` and the tiers' notices count, so that no entry can skip the approval or make it impossible."""

    replaces: str

    @classmethod
    def of(cls, active: Policy) -> Replacement:
        seats = active.changes.approvers if active.changes else ("admin",)
        within = active.changes.decide_within if active.changes else 86400.0
        terms = {"approvers": seats, "decide_within": within, "evidence": (), "require_preview": False}
        tiers = {name: getattr(active.tiers, name).model_copy(update=terms) for name in ("l2", "l3")}
        return cls.model_construct(
            rules=(Rule(name="changes", tier="L3" if len(seats) > 1 else "L2", approvers=seats),),
            tiers=active.tiers.model_copy(update=tiers),
            many_targets=10**9,
            chat_decides="NONE",
            replaces=active.version,
        )

    @property
    def has_actor_seat(self) -> bool:
        """No agent works for anyone here, and whoever asks for the change must not approve it."""
        return False

    @property
    def version(self) -> str:
        return self.replaces
