"""`signoff narrow`: drop a part of a request."""

from typing import Annotated

import typer

from signoff.cli import id_lists
from signoff.cli.decide import report
from signoff.cli.options import ActionId, AsJson, PlanHash, Reason
from signoff.cli.output import print_card, tell
from signoff.cli.prompts import ask, ask_for_model, whole_hash
from signoff.cli.reach import AnyGate, Me, command
from signoff.model.errors import SignoffError
from signoff.views.action import Action
from signoff.views.cards import columns
from signoff.views.cards.card import card
from signoff.views.cards.target_list import TargetList


def _known(action: Action) -> set[str]:
    targets = [*(action.preview.targets if action.preview else ()), *(each.target for each in action.dropped)]
    steps = {name for step in action.steps for name in (step.id, str(step.step), step.tool)}
    return steps | {name for target in targets for name in (target.name, str(target.id))}


def _headings(action: Action) -> set[str]:
    """What the column of ids may be called in a spreadsheet."""
    fields = {key for table in columns.of_arguments(action.args) for key in table.columns}
    return fields | set(action.args) | {target.type for target in (action.preview.targets if action.preview else ())}


def narrow(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Ids or step numbers, with commas. @FILE reads a file."),
    ] = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="Ids as lines, CSV or JSON. - is standard input.")
    ] = None,
    unusual: Annotated[bool, typer.Option("--unusual", help="Drop the targets that stand out.")] = False,
    reason: Reason = None,
    plan_hash: PlanHash = None,
    as_json: AsJson = False,
) -> None:
    """Drop targets from a batch, or steps from a sequence. That makes a new plan, on which you may still vote."""
    if not (without or file or unusual):
        raise SignoffError("invalid_targets", "Say what to drop, with --without IDS, --file FILE or --unusual.")
    action = gate.action(id)
    known, ids = _known(action), list[str]()
    for given in without or ():
        is_file = given.startswith("@") and given not in known and not any(each.startswith("@") for each in known)
        ids += id_lists.from_file(given[1:], known, _headings(action)) if is_file else id_lists.from_text(given, known)
    if file:
        ids += id_lists.from_file(file, known, _headings(action))
    if unusual:
        listed = TargetList(action)
        ids += [listed.names[place] for place in listed.marks]
        if not ids:
            raise SignoffError("invalid_targets", "No target stands out. Nothing was changed.")
    seen = whole_hash(action, plan_hash) or action.plan_hash
    revision = gate.narrow(id, by=by, without=ids, reason=reason, plan_hash=seen)
    if not as_json:
        print_card(card(revision))
    report(gate, revision, as_json)
    if not as_json and revision.state == "awaiting_approval":
        tell(f"To approve it: {command(gate, 'approve', revision.id, by=by)}")


def ask_and_narrow(gate: AnyGate, action: Action, by: str) -> Action | None:
    """For someone who is going through their inbox."""
    ids = id_lists.from_text(ask("Which ids or step numbers, with commas between them? ") or "", _known(action))
    if not ids or (reason := ask_for_model("Why?", action.actor)) is None:
        return None
    return gate.narrow(action.id, by=by, without=ids, reason=reason, plan_hash=action.plan_hash)
