"""`signoff explain`, `signoff report` and `signoff policy backtest`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from signoff.cli.options import AnyTenant, App, AsJson, Db, Tenant, open_gate, scratch_app
from signoff.cli.output import print_card, print_json, print_table, tell
from signoff.engine.queries import explain as explaining
from signoff.engine.queries import installation, measures, policy_files
from signoff.insight import recordings
from signoff.insight import report as reporting
from signoff.model import times
from signoff.model.names import DEFAULT_TENANT
from signoff.model.phrase import say
from signoff.policy import backtest as backtesting
from signoff.policy import file as policy_file
from signoff.policy.rules import Policy
from signoff.views.cards.terminal import words

Last = Annotated[str, typer.Option("--last", metavar="DURATION", help="How far back to look.")]


def explain(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A task, action, hash, idempotency key, provider id or trace.")
    ],
    tenant: AnyTenant = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Show what happened, and who is responsible."""
    with open_gate(db) as gate:
        story = explaining.tell(gate._core, id, None, tenant)
    if as_json:
        print_json(story.data)
        return
    print_card(story.told)
    if story.as_seen:
        tell("The card, as it was put to people:", "cyan")
        print_card(story.as_seen)
    if (policy := story.data["policy"]) is not None:
        tell(f"The policy then, version {story.data['policy_version']}:{'' if policy else ' the defaults.'}", "cyan")
    for name, part in (policy or {}).items():
        tell(f"  {name}: {json.dumps(part, ensure_ascii=False)}")
    if others := story.data["others"]:
        tell(f"Also under {id}:", "cyan")
        rows = ([each["id"], each["state"], each["summary"] or each["tool"]] for each in others)
        print_table(["Action", "State", "What"], rows)


def _calls_in_tasks(counts: dict[str, Any]) -> str:
    calls, tasks = counts["calls"], counts["tasks"]
    return f"{calls:,} call{'s' * (calls != 1)} in {tasks:,} task{'s' * (tasks != 1)}."


def _figures(row: dict[str, Any]) -> list[str]:
    measured = (words(say("{text}", text=reporting.shown(each, row[each]))) for each in reporting.LABELS)
    return [f"{row['interruptions']:,}", *measured]


def report(last: Last = "30d", tenant: Tenant = DEFAULT_TENANT, db: Db = None, as_json: AsJson = False) -> None:
    """Measure how people and the gate work together, and say what looks wrong."""
    with open_gate(db) as gate:
        data = reporting.data(measures.measure(gate._core, tenant, times.typed(last, long=True)))
    if as_json:
        print_json(data)
        return
    overall = data["overall"]
    tell(f"In the last {last}: {_calls_in_tasks(overall)}", "bold")
    if not overall["tasks"]:
        return
    asked = [row for row in (*data["tiers"], *data["tools"]) if row["tier"] >= "L2"]
    rows = [("All", overall), *((f"{row['tier']} {row.get('tool', '(all)')}"[:24], row) for row in asked)]
    headings = ["", "Asked", "Per task", "Wait P50", "Wait P95", "Timed out", "Within 3 s", "Undone", "Failed check"]
    print_table(headings, ([name, *_figures(row)] for name, row in rows))
    for finding in data["findings"]:
        tell(f"! {finding['text']}", "yellow")
    if not data["findings"]:
        tell("Nothing looks wrong in these figures.", "green")


def backtest(
    file: Annotated[Path, typer.Argument(metavar="POLICY", help="The candidate.")],
    conversations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Recorded chats in OpenAI's format, in place of the history.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="POLICY", help="For conversations: the policy before; else the defaults.")
    ] = None,
    app: App = None,
    last: Last = "90d",
    tenant: Tenant = DEFAULT_TENANT,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Run a candidate policy over past calls, with no side effect."""
    candidate = policy_file.parse(policy_file.read(file))
    baseline = policy_file.parse(policy_file.read(against)) if against else Policy()
    if conversations:
        effects = {}
        if app:
            with scratch_app(app) as gate:
                effects = {tool.name: tool.effects for tool in installation.describe(gate._core).tools.values()}
        found = backtesting.run(recordings.to_backtest(conversations, effects), candidate, baseline)
    elif against or app:
        raise typer.BadParameter("--against and --app go with --conversations. The history has its own facts.")
    else:
        with open_gate(db) as gate:
            found = policy_files.against_history(gate._core, tenant, times.typed(last, long=True), candidate)
    print_json(found) if as_json else _print_backtest(found, recorded=conversations is not None)


def _print_backtest(found: dict[str, Any], *, recorded: bool) -> None:
    def change(row: dict[str, Any], what: str) -> str:
        return f"{row[f'{what}_before']:,} → {row[f'{what}_after']:,}"

    tell(_calls_in_tasks(found), "bold")
    if not found["calls"]:
        return
    each = " → ".join(f"{found[f'asked_{when}'] / found['tasks']:.2f}" for when in ("before", "after"))
    tell(f"Interruptions: {change(found, 'asked')} ({each} a task). Denied: {change(found, 'denied')}.")
    rows = ([row["tool"], f"{row['calls']:,}", change(row, "asked"), change(row, "denied")] for row in found["tools"])
    print_table(["Tool", "Calls", "Asked", "Denied"], rows)
    for call in found["rejected_but_would_pass"]:
        tell(f"! Once rejected, and would now pass unseen: {call['id']} · {call['summary']}", "red")
    if not found["rejected_but_would_pass"]:
        none = "Nothing that was rejected would now pass unseen."
        tell("Recordings hold no rejections to compare." if recorded else none)
    if spreads := [list(map(str, row.values())) for row in found["spreads"]]:
        print_table(["Tool", "Of", "Calls", "Min", "P50", "P90", "P99", "Max"], spreads)
