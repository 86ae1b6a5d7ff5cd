"""A starting policy, written from a server's list of tools. As it is written, it lowers nothing."""

import json
import textwrap
from collections.abc import Iterator

from mcp import types

from signoff.model import effects
from signoff.policy.descriptions import undescribed
from signoff.views.cards.text import visible

_HEAD = """\
# A starting policy. Until you describe a tool, each call to it needs approval.
# Check what each tool really does, then take the # off the lines that are true.
#
#   effects: [read]           nobody is asked
#   effects: [reversible]     nobody is asked; the actor gets a receipt
#   effects: [irreversible]   one person approves; also external, shared, personal_data
#   effects: [money]          two people approve; also privilege, destructive
#
# A tool can also have: summary, amount with currency, targets, after, precondition, reconcile, undo,
# secrets and errors.

tools:"""


def _lines(tool: types.Tool) -> Iterator[str]:
    said = visible(" ".join((tool.description or "It has no description.").split()))
    yield from (f"  # {line}" for line in textwrap.wrap(said, 110, max_lines=3))
    hints = tool.annotations or types.ToolAnnotations()
    claim, guess = ("is read-only", "read") if hints.read_only_hint else (None, "irreversible")
    if hints.destructive_hint and not hints.read_only_hint:
        claim, guess = "may destroy data", "destructive"
    if undescribed(tool.input_schema) == effects.SENSITIVE:
        yield "  # An argument speaks of money, roles or secrets, so two people approve it for now."
        guess = guess if claim else "privilege"
    # A name is a pattern, in which a server could otherwise describe other tools than this.
    literal = "".join(f"[{char}]" if char in "*?[" else char for char in tool.name)
    # JSON's strings are YAML's too. In ASCII, a server's text cannot end the line.
    yield f"  {literal if literal.isidentifier() and literal.isascii() else json.dumps(literal)}:"
    yield f"    # effects: [{guess}]" + (f"  # The server says that it {claim}." if claim else "")
    if required := [name for name in tool.input_schema.get("required", ()) if str(name).isidentifier()][:2]:
        words = tool.name.replace("_", " ").replace("-", " ").capitalize()
        yield f"    # summary: {json.dumps(words + ': ' + ', '.join(f'{{{name}}}' for name in required))}"


def policy_for(tools: list[types.Tool]) -> str:
    return "\n".join([_HEAD, "\n\n".join("\n".join(_lines(tool)) for tool in tools), ""])
