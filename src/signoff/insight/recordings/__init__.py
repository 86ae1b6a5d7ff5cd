"""Recorded conversations, and their calls as a backtest needs them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from signoff.insight.recordings.conversation import Call
from signoff.insight.recordings.recording import Recording
from signoff.model import identifiers, origins
from signoff.model.calls import read_json
from signoff.model.errors import SignoffError
from signoff.model.preview import Preview
from signoff.policy.backtest import Past, undescribed
from signoff.policy.facts import Facts

__all__ = ["Call", "Recording", "to_backtest"]

#: For each key that a conversation has met: its origins, each with its tool.
Memory = defaultdict[str, dict[str, str | None]]


def _remember(met: Memory, keys: Mapping[str, str], tool: str | None) -> None:
    for key, origin in keys.items():
        met[key].setdefault(origin, tool)


def _traced(met: Memory, args: Mapping[str, Any]) -> set[str]:
    sought = map(identifiers.sought_as, origins.in_call(args))
    too_large = met[origins.ANY].get("content")
    return {origins.best((each for key in keys for each in met[key].items()), too_large).origin for keys in sought}


def to_backtest(recording: Recording, effects: Mapping[str, frozenset[str]]) -> Iterator[Past]:
    """`effects` are those of the tools that are known. Each conversation is a task, far in time from the others."""
    for conversation in recording:
        met: Memory = defaultdict(dict)
        for call in conversation:
            _remember(met, dict.fromkeys(origins.keys_in(call.heard), "actor"), None)
            try:
                args = read_json(call.args)
            except SignoffError:
                recording.skipped["a call with broken arguments, which any policy denies"] += 1
                continue
            declared = effects.get(call.tool) or undescribed(args)
            facts = Facts(call.tool, declared, args, Preview(call.tool), False, "someone", "default")
            facts, echoed = replace(facts, traced=_traced(met, args)), origins.keys_in(args)
            blocks = [{"type": "text", "text": text} for text in call.texts or []]
            brought = origins.in_result(blocks, is_text=call.is_text or call.is_error)
            _remember(met, {key: brought[key] for key in brought.keys() - echoed}, call.tool)
            task, is_foreign = call.conversation, call.tool not in effects
            yield Past(f"conversation {task}, call {call.key}", str(task), "", task * 1e9, facts, is_foreign)
