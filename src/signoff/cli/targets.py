"""`signoff targets`: each target of one action."""

from typing import Annotated

import typer

from signoff.cli.options import ActionId, AsJson
from signoff.cli.output import print_json, tell
from signoff.cli.reach import AnyGate
from signoff.views.cards.sheet import as_data
from signoff.views.cards.target_list import UNUSUAL, TargetList
from signoff.views.cards.terminal import print_lines


def targets(
    gate: AnyGate,
    id: ActionId,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only those that hold all these words.")] = "",
    sort: Annotated[
        str, typer.Option(metavar="FIELD", help="unusual, listed or a field. -amount is largest first.")
    ] = UNUSUAL,
    limit: Annotated[int, typer.Option(min=0, help="The most to list. 0 lists all.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Search and sort the targets of an action, or the longest list in its arguments."""
    listed = TargetList(gate.action(id))
    found = listed.find(search, sort)
    entries = [listed.entry(place) for place in found[: limit or None]]
    if as_json:
        print_json([as_data(entry) for entry in entries])
        return
    print_lines(line for entry in entries for line in (entry.heading, *entry.lines))
    more = " --limit 0 lists all." if len(entries) < len(found) else ""
    tell(f"Listed: {len(entries):,}. Found: {len(found):,} of {listed.total:,}.{more}", "dim")
