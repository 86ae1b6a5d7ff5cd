"""Write a draft down as the envelope whose hash people approve."""

import json
import os
from collections.abc import Mapping
from typing import Any

from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.model import canonical, floats, times
from signoff.model.facts import facts_of, target_json
from signoff.model.plan import Plan
from signoff.model.records import ActionRow, PlanRow, SchemaRow
from signoff.policy.facts import agent_of


def store(
    core: Core, change: Change, row: ActionRow, draft: Draft, ruling: Mapping[str, Any], *, done: bool = False
) -> Loaded:
    """`ruling` holds what the policy decided. It is empty for an action that has no plan to approve.

    `done` is for a read that has succeeded already, whose arguments no tool will get again.
    """
    head: dict[str, Any] = {
        "action": row.id,
        "tenant": row.tenant,
        "actor": row.actor,
        "task": row.task_id,
        "goal": change.task.goal,
        "tool": row.tool,
        "nonce": os.urandom(16).hex(),
        **ruling,
    }
    if draft.facts is not None:
        head |= {"evidence": draft.evidence, "read_at": times.iso(draft.read_at)}
        if draft.findings:
            head |= {"findings": draft.findings.stored()} | ({"undo_copy": True} if draft.findings.undo else {})
    if agent_of(row) == "":
        head["by_person"] = True
    if draft.dropped:
        head["dropped"] = [vars(each) for each in draft.dropped]
    if draft.skips_host_rules:
        head["skips_host_rules"] = True
    if draft.sources:
        head["origins"] = [[value, *source] for value, source in draft.sources.items()]
    if tool := draft.tool:
        head |= {
            "tool_version": tool.version,
            "schema": tool.spec.schema_digest,
            "computed": draft.computed,
            "declared": sorted(draft.effects),
            "requires_role": tool.spec.requires_role,
            "batch": tool.spec.batch,
            "compensation": tool.hooks.undo.name if tool.hooks.undo else None,
            "reconciler": tool.hooks.reconciler is not None,
            "dedupes_for": tool.spec.dedupes_for,
        }
        if tool.spec.hosted:
            head["hosted"] = True
            if folder := json.loads(tool.spec.hosted)["folder"]:
                head["folder"] = folder
        if row.tier != "L0" and tool.spec.schema_digest not in core.stored_schemas:
            _store_schema(core, change, SchemaRow(tool.spec.schema_digest, tool.spec.schema_text))
    hidden = _hidden(draft, head)
    # The canonical text sorts names and writes 1.0 as 1. A tool gets its arguments as they were given.
    reordered = row.hosted and not done and repr(draft.given) != repr(canonical.loads(draft.args_text))
    if not hidden and (reordered or floats.holds(draft.given, floats.is_blurred)):
        hidden = {"args": draft.given}
    sealed = core.keys.seal(floats.write(hidden), row.id) if hidden else None
    if sealed:
        head |= {"sealed": canonical.digest(sealed), "secrets": [list(path) for path in draft.secrets]}
    plan = Plan.build(head, args=draft.args_text, preview=draft.facts_text)
    change.session.insert(PlanRow(row.id, plan.text, sealed), replace=True)
    return Loaded(row, plan, sealed, earlier=draft.place.earlier if draft.place and row.order != "step" else [])


def copy(core: Core, change: Change, old: Loaded, new: ActionRow, decided: Mapping[str, Any]) -> None:
    """Give a new action the call and the facts of an old one. In `decided`, None removes a member of the head."""
    head = {name: value for name, value in old.plan.head.items() if name not in (*decided, "offer")}
    head |= {name: value for name, value in decided.items() if value is not None}
    if sealed := old.sealed and core.keys.seal(core.keys.unseal(old.sealed, old.row.id), new.id):
        head["sealed"] = canonical.digest(sealed)
    plan = Plan.build(head, args=old.plan.args_text, preview=canonical.dumps(old.plan.facts))
    change.session.insert(PlanRow(new.id, plan.text, sealed))
    change.session.update(new, plan_hash=plan.hash)


def _hidden(draft: Draft, head: dict[str, Any]) -> dict[str, Any]:
    amends = None
    if draft.scope is not None:
        amends = {"targets": [target_json(target) for target in draft.scope], "result": draft.original}
        head["amends"] = {
            "targets": [{name: draft.scrub(value) for name, value in t.items()} for t in amends["targets"]],
            "result": draft.original,
            "narrowed": True,
        }
    if not draft.secrets:
        return {}
    hidden: dict[str, Any] = {"args": draft.given, "amends": amends}
    if draft.preview and draft.facts and (bare := facts_of(draft.preview)) != draft.facts:
        hidden["targets"] = bare["targets"]
        head["masked_facts"] = True
    return hidden


def _store_schema(core: Core, change: Change, schema: SchemaRow) -> None:
    # It is remembered only once it has been read back, since this commit may yet fail.
    if change.session.get(SchemaRow, schema.digest):
        core.stored_schemas.add(schema.digest)
    else:
        change.session.insert(schema, replace=True)
