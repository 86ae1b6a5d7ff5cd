"""`signoff policy`: find a policy's mistakes, and see why it gives a verdict."""

import uuid
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from signoff.cli.options import App, AsJson, Tenant, scratch_app
from signoff.cli.output import print_json, tell
from signoff.cli.prompts import json_option
from signoff.cli.reach import AnyGate, has_tools
from signoff.engine.queries import policy_files
from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError
from signoff.model.short_text import clip
from signoff.policy.facts import Facts
from signoff.sdk.gate import Gate
from signoff.views.action import Action
from signoff.views.cards.sheet import as_text
from signoff.views.reports import Forecast


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The policy.")], app: App = None, as_json: AsJson = False
) -> None:
    """Check a policy file and run its tests. With --app, a tool or an argument that does not exist is a mistake too."""
    with scratch_app(app) if app else nullcontext() as gate:
        policy, warnings = policy_files.check(gate._core if gate else None, file)
    entries = len(list(policy.entries()))
    if as_json:
        print_json({"version": policy.version, "entries": entries, "tools_checked": bool(app), "warnings": warnings})
    else:
        for warning in warnings:
            tell(warning, "yellow")
        names = "" if app else " Tool names were not checked; --app APP does that."
        tell(f"{file} is valid (entries: {entries}, version {policy.version}).{names}")


def explain(
    gate: AnyGate,
    tenant: Tenant,
    subject: Annotated[str, typer.Argument(metavar="ID|TOOL", help="A stored action; with --app, a tool.")],
    app: App = None,
    args: Annotated[str | None, typer.Option("--args", metavar="JSON", help="The tool's arguments, or @FILE.")] = None,
    actor: Annotated[str | None, typer.Option("--actor", metavar="PERSON", help="For whom it is called.")] = None,
    agent: Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Which agent calls it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show which facts and which rules give which verdict. A tool's preview runs, and no call is stored."""
    if not (app or args or actor or agent):
        _print(_of_action(gate.action(subject)), as_json)
    elif app or has_tools(gate):
        actor = actor or (gate._actor if isinstance(gate, Gate) else gate._me["for_actor"]) or "someone"
        if agent and not isinstance(gate, Gate):
            raise SignoffError("invalid_request", "A server takes the agent from the token. Leave out --agent.")
        named: dict[str, Any] = {"agent": agent} if agent else {}
        task = gate.task(f"explain:{uuid.uuid4()}", actor, tenant=tenant, **named)
        _print(_of_forecast(subject, task.check(subject, json_option(args or "{}"))), as_json)
    else:
        raise SignoffError("invalid_app", "To explain a call, say where its tool is: --app module:gate.")


def _of_forecast(tool: str, forecast: Forecast) -> dict[str, Any]:
    return {"tool": tool, **{name: getattr(forecast, name) for name in ("outcome", "tier", "code", "seats", "reasons")}}


def _of_action(action: Action) -> dict[str, Any]:
    head, seen = action._plan.head, {}
    if action.preview:
        declared = set(head["declared"])
        facts = Facts(action.tool, declared, action.args, action.preview, head["computed"], action.actor, action.tenant)
        facts = replace(facts, findings=action._plan.findings, traced=set(action.origins.values()) or None)
        facts = replace(facts, agent="" if head.get("by_person") else action.agent)
        seen = facts.read({"owners"} if head.get("withheld") else {"owners", "evidence"}) | facts.listed
    denied = action.state == "denied"
    planned = "needs_approval" if action._seats else "runs"
    return {
        "tool": action.tool,
        "outcome": planned if action.plan_hash and not denied else action.state,
        "tier": action.tier,
        "code": action.code if denied else None,
        "seats": action._seats,
        "reasons": [*action.reasons, *([str(action._detail)] if denied else [])],
        "facts": canonical.plain(seen, bounds.PREVIEW_BYTES),
        "policy_version": head.get("policy_version"),
    }


def _print(verdict: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(verdict)
        return
    outcome = ", ".join(filter(None, [verdict["tier"], verdict["outcome"].replace("_", " ")]))
    detail = verdict["code"] or " + ".join(verdict["seats"])
    tell(f"{verdict['tool']}: {outcome}{f' ({detail})' if detail else ''}", "bold")
    tell("Because", "cyan")
    for reason in verdict["reasons"]:
        tell(f"  {reason}")
    if facts := verdict.get("facts", {}):
        tell("Facts, as conditions see them", "cyan")
    for name, value in facts.items():
        tell(f"  {name}: {clip(as_text(value), 500)}")
