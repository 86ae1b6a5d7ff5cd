"""Suggestions as YAML to paste into a policy. The explanations are comments."""

import io
import sys
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from signoff.insight.suggestions.entry import only
from signoff.model.short_text import counted
from signoff.views.cards.text import visible


def _comment(text: str, indent: str = "") -> list[str]:
    """`visible` spells out whatever could end the comment's line."""
    lines = textwrap.wrap(visible(text), 110, break_long_words=False, break_on_hyphens=False)
    return [f"{indent}# {line}" for line in lines]


def _yaml(data: Any) -> str:
    from ruamel.yaml import YAML

    yaml, out = YAML(), io.StringIO()
    yaml.width, yaml.default_flow_style = sys.maxsize, None
    yaml.dump(data, out)
    return textwrap.indent(out.getvalue().rstrip("\n"), "  ")


def _backtest(result: Mapping[str, Any], *, has_votes: bool) -> Iterator[str]:
    yield f"Backtest: saves {result['saved']:,} of this tool's {counted(result['asked_before'], 'interruption')}."
    for call in result["objected_but_would_pass"]:
        yield f"WARNING: {call['id']} was {call['was']}, and would now pass."
    if has_votes and not result["objected_but_would_pass"]:
        yield "Nothing that was rejected, edited, undone or in doubt would pass."


def _entry(found: Mapping[str, Any], *, has_votes: bool) -> Iterator[str]:
    yield from _comment(" ".join([found["because"], *_backtest(found["backtest"], has_votes=has_votes)]), "  ")
    if found["confirm"]:
        yield from _comment(f"CONFIRM {found['confirm']}", "  ")
    for warning in found["warnings"]:
        yield from _comment(f"WARNING: {warning}", "  ")
    yield _yaml({only(found["tool"]): found["entry"]} if found["section"] == "tools" else [found["entry"]])


def as_yaml(found: Mapping[str, Any]) -> str:
    has_votes = not found["recorded"]
    lines = _comment(f"{counted(found['calls'], 'call')} in {counted(found['tasks'], 'task')}. Nothing was activated.")
    if found["suggestions"]:
        change = f"{found['asked_before']:,} to {found['asked_after']:,}"
        lines += _comment(f"With all these entries, interruptions go from {change}. Copy those that you agree with.")
    if not has_votes:
        lines += _comment("Recordings hold no approvals or rejections, so no `allow` entry is proposed.")
    for section in ("tools", "allow"):
        own = [each for each in found["suggestions"] if each["section"] == section]
        entries = ("\n".join(_entry(each, has_votes=has_votes)) for each in own)
        lines += ["", f"{section}:", "\n\n".join(entries)] if own else []
    lines += [] if found["suggestions"] else _comment("There is nothing to propose.")
    lines += [""] if found["withheld"] else []
    for each in found["withheld"]:
        lines += _comment(f"Not proposed for {each['tool']}: {each['why']}.")
    return "\n".join(lines) + "\n"
