"""`signoff explain`, `signoff report`, and `signoff policy backtest | suggest`."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from signoff.cli.options import AnyTenant, App, AsJson, Db, Full, Tenant, open_gate, scratch_app
from signoff.cli.output import local_time, print_card, print_json, print_lines, print_table, tell
from signoff.engine.queries import explain as explaining
from signoff.engine.queries import installation, measures, policy_files
from signoff.insight import recordings, suggestions
from signoff.insight import report as reporting
from signoff.model import times
from signoff.model.findings import Findings
from signoff.model.names import DEFAULT_TENANT
from signoff.model.phrase import say
from signoff.model.short_text import clip
from signoff.policy import backtest as backtesting
from signoff.policy import file as policy_file
from signoff.policy.rules import Policy
from signoff.readers.named import Named
from signoff.views.cards.outcome import stands
from signoff.views.cards.terminal import words

_PARTS_SHOWN = 20

Last = Annotated[str, typer.Option("--last", metavar="DURATION", help="How far back to look.")]
Conversations = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Chats of OpenAI, Anthropic or Claude Code, in place of the history."),
]


def explain(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A task, action, hash, idempotency key, provider id or trace.")
    ],
    tenant: AnyTenant = None,
    db: Db = None,
    full: Full = False,
    as_json: AsJson = False,
) -> None:
    """Show what happened, and who is responsible."""
    with open_gate(db) as gate:
        story = explaining.tell(gate._core, id, None, tenant, full=full)
    if as_json:
        print_json(story.data)
        return
    print_card(story.told)
    tell("In time order:", "cyan")
    steps = {step["id"]: f"step {step['step']}" for step in story.data["steps"]}
    for entry in story.timeline:
        name = steps.get(entry.action_id, entry.action_id)
        other = f" ({name})" if entry.action_id not in (None, story.told.action_id) else ""
        tell(f"  {local_time(entry.at)}  {words(entry.line.text)}{other}", "dim" if entry.line.kind == "quiet" else "")
        print_lines(entry.more, "      ")
    if story.as_seen:
        tell("The card, as it was put to people:", "cyan")
        print_card(story.as_seen)
    if (policy := story.data["policy"]) is not None:
        tell(f"The policy then, version {story.data['policy_version']}:{'' if policy else ' the defaults.'}", "cyan")
    for name, part in (policy or {}).items():
        tell(f"  {name}: {json.dumps(part, ensure_ascii=False)}")
    if others := story.data["others"]:
        tell(f"Also under {id}:", "cyan")
        print_table(["Action", "State", "What"], map(_other, others))


def _other(found: dict[str, Any]) -> list[str]:
    what = " ".join(filter(None, [found["summary"] or found["tool"], found["gist"]]))
    return [found["id"], str(stands(found["state"], found["code"])), what]


def _calls_in_tasks(counts: dict[str, Any]) -> str:
    calls, tasks = counts["calls"], counts["tasks"]
    return f"{calls:,} call{'s' * (calls != 1)} in {tasks:,} task{'s' * (tasks != 1)}."


def _figures(row: dict[str, Any]) -> list[str]:
    measured = (words(say("{text}", text=reporting.shown(each, row[each]))) for each in reporting.LABELS)
    return [f"{row['calls']:,}", f"{row['interruptions']:,}", *measured]


def _by_tier(data: dict[str, Any]) -> Iterator[list[str]]:
    """The tiers and the questions add up to the last row. Under a tier that asks people are its tools."""
    for tier in data["tiers"]:
        yield ["No tier" if tier["tier"] == measures.NO_TIER else tier["tier"], *_figures(tier)]
        tools = (row for row in data["tools"] if row["tier"] == tier["tier"] and tier["tier"] in ("L2", "L3"))
        yield from ([f"  {row['tool']}"[:16], *_figures(row)] for row in tools)
    if data["questions"]:
        yield ["Questions", "", f"{data['questions']:,}"]
    yield ["All", *_figures(data["overall"])]


def report(last: Last = "30d", tenant: Tenant = DEFAULT_TENANT, db: Db = None, as_json: AsJson = False) -> None:
    """Measure how people and the gate work together, and say what looks wrong."""
    with open_gate(db) as gate:
        found = measures.measure(gate._core, tenant, times.typed(last, long=True), parts=True)
    data = reporting.data(found)
    if as_json:
        print_json(data)
        return
    overall = data["overall"]
    tell(f"In the last {last}: {_calls_in_tasks(overall)}", "bold")
    if not overall["tasks"]:
        return
    headings = ["Per\ntask", "Wait\nP50", "Wait\nP95", "Timed\nout", "In\n3 s", "Undone", "Failed\ncheck"]
    print_table(["", "Calls", "Asked", *headings], _by_tier(data))
    if parts := data["parts"][:_PARTS_SHOWN]:
        counts = reporting.PART_LABELS
        each = ([row["tool"], clip(row["part"], 40), *(f"{row[name]:,}" for name in counts)] for row in parts)
        print_table(["Tool", "Program or table", *map(str, counts.values())], each)
        tell("A call that names several programs or tables counts for each.", "dim")
    if (more := len(data["parts"]) - _PARTS_SHOWN) > 0:
        tell(f"And {more:,} more, which --json lists.", "dim")
    for finding in data["findings"]:
        tell(f"! {finding['text']}", "yellow")
    if not data["findings"]:
        tell(str(reporting.verdict(found)[1]), "green" if data["verdict"] == "fine" else "")


def backtest(
    file: Annotated[Path, typer.Argument(metavar="POLICY", help="The candidate.")],
    conversations: Conversations = None,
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
        found = _on_recording(conversations, app, lambda calls: backtesting.run(calls, candidate, baseline, _read))
    elif against or app:
        raise typer.BadParameter("--against and --app go with --conversations. The history has its own facts.")
    else:
        with open_gate(db) as gate:
            calls, _ = policy_files.history(gate._core, tenant, times.typed(last, long=True))
            found = backtesting.run(calls, candidate, baseline, _read)
    print_json(found) if as_json else _print_backtest(found, recorded=conversations is not None)


def _read(keys: Mapping[str, Any], args: Mapping[str, Any]) -> Findings:
    return Named(keys, {}).read(args)


def _on_recording(
    path: Path, app: str | None, judge: Callable[[Iterator[backtesting.Past]], dict[str, Any]]
) -> dict[str, Any]:
    tools = []
    if app:
        with scratch_app(app) as gate:
            tools = list(installation.describe(gate._core).tools.values())
    recording = recordings.Recording(path, {tool.name: tool.schema for tool in tools})
    found = judge(recordings.to_backtest(recording, {tool.name: tool.effects for tool in tools}))
    if note := recording.note():
        tell(note, "yellow", stderr=True)
    return found | {"skipped": dict(recording.skipped)}


def suggest(
    conversations: Conversations = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="POLICY", help="The policy to add to; else the active one, or for chats the defaults."),
    ] = None,
    least: Annotated[
        int, typer.Option("--min-approvals", min=2, metavar="N", help="How many approvals an allowance needs.")
    ] = suggestions.LEAST_APPROVALS,
    app: App = None,
    last: Last = "90d",
    tenant: Tenant = DEFAULT_TENANT,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Propose narrow `allow` and `tools` entries from past calls, each with its backtest. Nothing is activated."""
    policy = policy_file.parse(policy_file.read(against)) if against else None
    if conversations:
        found = _on_recording(
            conversations, app, lambda calls: suggestions.suggest(calls, policy or Policy(), _read, least)
        )
    elif app:
        raise typer.BadParameter("--app goes with --conversations. The history has its own facts.")
    else:
        with open_gate(db) as gate:
            calls, active = policy_files.history(gate._core, tenant, times.typed(last, long=True))
            found = suggestions.suggest(calls, policy or active, _read, least)
    if as_json:
        print_json(found)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(found["yaml"].encode())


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
    for call in found["objected_but_would_pass"]:
        tell(f"! Once {call['was']}, and would now pass unseen: {call['id']} · {call['summary']}", "red")
    if not found["objected_but_would_pass"]:
        none = "Nothing that was rejected, edited, undone or in doubt would now pass unseen."
        tell("Recordings hold no rejections to compare." if recorded else none)
    if spreads := [list(map(str, row.values())) for row in found["spreads"]]:
        print_table(["Tool", "Of", "Calls", "Min", "P50", "P90", "P99", "Max"], spreads)
