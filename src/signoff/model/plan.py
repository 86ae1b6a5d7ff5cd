"""The plan: one canonical text, whose SHA-256 is what people approve."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from signoff.model import canonical, times
from signoff.model.facts import preview_from
from signoff.model.findings import Findings
from signoff.model.grant_offer import GrantOffer
from signoff.model.narrowing import Narrowing
from signoff.model.origins import Source
from signoff.model.phrase import Phrase
from signoff.model.preview import Preview, Target
from signoff.model.quorum import Terms

FORMAT = 1


class Plan:
    """A stored plan. It is parsed on first use, so taking a vote costs the same at any size.

    The members are described in docs/reference/plans.md.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def build(cls, head: Mapping[str, Any], *, args: str, preview: str) -> Plan:
        """`args` and `preview` are canonical text already: they are the large parts."""
        return cls(
            canonical.join({"args": args, "head": canonical.dumps({**head, "format": FORMAT}), "preview": preview})
        )

    @cached_property
    def hash(self) -> str:
        return canonical.digest(self.text)

    def shows(self, preview: str) -> bool:
        """Whether these facts, as canonical text, are the plan's. The order of the targets is ignored."""
        if self.text.endswith(f',"preview":{preview}}}'):
            return True
        return _unordered(self.facts or {}) == _unordered(canonical.loads(preview))

    def without_evidence(self) -> Plan:
        """For a reader who does not decide. The nonce goes too, or the hash would confirm a guess at the evidence."""
        if not self.head.get("evidence"):
            return self
        head = {name: value for name, value in self.head.items() if name != "nonce"}
        return Plan(canonical.dumps(self._data | {"head": head | {"evidence": {}, "withheld": True}}))

    @cached_property
    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = canonical.loads(self.text)
        return data

    @property
    def head(self) -> dict[str, Any]:
        head: dict[str, Any] = self._data["head"]
        return head

    @property
    def args(self) -> dict[str, Any]:
        """The arguments, with secrets masked."""
        return self._data["args"] or {}

    @property
    def args_text(self) -> str:
        return canonical.dumps(self.args)

    @property
    def facts(self) -> dict[str, Any] | None:
        facts: dict[str, Any] | None = self._data["preview"]
        return facts

    @cached_property
    def preview(self) -> Preview | None:
        if self.facts is None:
            return None
        read_at = times.moment(times.from_iso(self.head["read_at"]))
        return preview_from(self.facts, evidence=self.head["evidence"], read_at=read_at)

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(self.preview.targets) if self.facts and self.facts.get("targets") and self.preview else ()

    @cached_property
    def findings(self) -> Findings | None:
        """None for a tool with no reader."""
        stored = self.head.get("findings")
        return Findings(**stored, preview=self.preview) if stored and self.preview else None

    @property
    def count(self) -> int:
        """Of its targets, of which a reader may list only a sample."""
        return max(len(self.preview.targets) if self.preview else 0, (self.findings and self.findings.count) or 0)

    @cached_property
    def dropped(self) -> tuple[Narrowing, ...]:
        """What people have dropped from it. A plan without the word is not parsed for this."""
        return tuple(Narrowing(**each) for each in self.head.get("dropped", ())) if '"dropped":' in self.text else ()

    @property
    def danger(self) -> str | None:
        danger: str | None = self.head.get("findings", self.head).get("danger")
        return danger

    @cached_property
    def sources(self) -> dict[str, Source]:
        """Where each identifying value came from."""
        return {value: Source(*source) for value, *source in self.head.get("origins", ())}

    @property
    def from_content(self) -> bool:
        """Whether a value came only from the free text of a result."""
        return any(source.origin == "content" for source in self.sources.values())

    @property
    def offer(self) -> GrantOffer | None:
        return GrantOffer(**self.head["offer"]) if "offer" in self.head else None

    @cached_property
    def terms(self) -> Terms:
        return Terms.from_json(self.head["terms"])

    @property
    def reasons(self) -> list[Phrase]:
        """Which facts and which rules produced the tier."""
        return [Phrase.from_json(reason) for reason in self.head["reasons"]]


def _unordered(facts: Mapping[str, Any]) -> str:
    targets = sorted(facts.get("targets", ()), key=lambda target: (target["type"], str(target["id"])))
    return canonical.dumps({**facts, "targets": targets})
