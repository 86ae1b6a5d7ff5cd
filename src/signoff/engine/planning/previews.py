"""Read the facts of a new plan, and read them again before it is sent."""

from dataclasses import replace
from typing import Any

from signoff.engine.outcomes.attempts import execution
from signoff.engine.planning import draft as drafts
from signoff.engine.planning import dropped_targets, partial_previews, recent_plans, step_versions
from signoff.engine.planning.draft import Draft, describe, read_preview, set_facts
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import canonical, findings, masking
from signoff.model.asking import Ambiguous
from signoff.model.errors import SignoffError
from signoff.model.facts import what_moved
from signoff.model.outcomes import Execution, NoEffect, Stale
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.preview import Preview, Target
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.runtime.tracebacks import log_where
from signoff.tools.tool import UNDO_SUFFIX, Tool


async def first_reading(core: Core, io: IO, draft: Draft, run: Execution) -> None:
    """Complete a draft. A preview that cannot run denies the call."""
    if draft.refusal or not draft.tool:
        return
    try:
        await _read(core, io, draft, run)
        if (hook := draft.tool.hooks.effect_key) is not None:
            key = await io.call(draft.bound(hook, run), is_async=hook.is_async)
            draft.effect = canonical.dumps(canonical.plain(key, trim=True))
    except Ambiguous as ambiguous:
        draft.refusal = Unclear(draft, ambiguous._asking)
    except Stale as gone:
        why = say("Its target has changed or is gone: {why}", why=describe(draft, gone))
        draft.refusal = Blocked("target_changed", why)
    except Exception as error:
        if not isinstance(error, NoEffect):
            log_where("preview", draft.name, error)
        code = "too_large" if isinstance(error, SignoffError) and error.code == "too_large" else "preview_failed"
        draft.refusal = Blocked(code, say("Its preview could not run ({why}).", why=describe(draft, error)))
    else:
        _ = draft.values  # Large arguments are searched now, while no lock is held.
        if draft.tool.spec.batch == "items" and not (draft.preview and draft.preview.targets):
            why = say("Its preview found nothing to act on.")
            if draft.dropped:
                why = say("Its preview found nothing to act on, other than what people have dropped.")
            draft.refusal = Blocked("no_targets", why)


async def second_reading(core: Core, io: IO, draft: Draft, loaded: Loaded) -> Phrase | None:
    """What has moved since the plan was made, if anything. A preview that cannot run raises."""
    assert draft.tool
    # With no preview, nothing in the world is read. A draft that this process has kept has its facts already.
    if not draft.tool.has_preview and draft.scope is None and draft.facts and draft.facts == loaded.plan.facts:
        return None
    # The facts are masked and narrowed as the plan's own were, so that only a change in the world differs.
    head, given = loaded.plan.head, draft
    draft = replace(draft, scrub=masking.Scrubber(drafts.secrets_at(draft.given, head.get("secrets", ()))))
    try:
        await _read(core, io, draft, execution(loaded), narrow="narrowed" in head.get("amends", ()))
    except Stale as gone:
        return say("{why}", why=describe(draft, gone) or say("a target has gone"))
    # Evidence is not bound to the plan, but the policy may have relied on it.
    given.new_evidence = None if draft.evidence == head["evidence"] else draft.evidence
    found = list(findings.changes(loaded.plan.findings, draft.findings))
    facts = draft.facts_text
    moved_since_earlier_steps = (loaded.row.step or 0) > 1 and not loaded.plan.shows(facts)
    if moved_since_earlier_steps:
        shown, versions = await io.store(step_versions.as_shown, core, loaded, canonical.loads(facts))
        facts = canonical.dumps(shown)
        draft.carried.update(versions)
    if not found and loaded.plan.shows(facts):
        return None
    return what_moved(loaded.plan.facts or {}, canonical.loads(facts), found)


async def _read(core: Core, io: IO, draft: Draft, run: Execution, *, narrow: bool = True) -> None:
    assert draft.tool
    if draft.scope is None:
        read = await read_preview(core, io, draft, run)
        set_facts(draft, await dropped_targets.without(core, io, draft, run, read) if draft.dropped else read)
        if draft.dropped:
            partial_previews.keep_money(draft, read)
        return
    original, undoes = await io.store(_original_plan, core, run.action_id), draft.name.endswith(UNDO_SUFFIX)
    whole = dropped_targets.whole(original)
    if undoes and draft.tool.hooks.preview is None:
        preview = await _mirror(core, io, draft, run, original, narrow)
    else:
        preview = await read_preview(core, io, draft, run)
        preview = await partial_previews.narrow(core, io, draft, run, preview, whole) if narrow else preview
    set_facts(draft, preview)
    partial_previews.keep_money(draft, whole)
    if not undoes:
        return
    assert draft.preview
    found = {target.name: target for target in draft.preview.targets}
    moved = [
        found[left.name] for left in draft.scope or () if left.name in found and _changed_since(left, found[left.name])
    ]
    own = await io.store(step_versions.left_by_earlier, core, run.action_id, moved) if moved else set()
    for left in draft.scope or ():
        if left.name not in found:
            raise Stale(f"{left.name} is no longer in the preview")
        if _changed_since(left, found[left.name]) and left.name not in own:
            raise Stale(f"someone has changed {left.name} since")
    if blind := sum(_changed_since(left, found[left.name]) is None for left in draft.scope or ()):
        draft.evidence["changes since"] = (
            f"Cannot be told for {blind:,} of the targets: no version or value to compare."
        )


async def _mirror(core: Core, io: IO, draft: Draft, run: Execution, original: Plan, narrow: bool) -> Preview:
    """A compensation with no preview of its own reads through the original's, and shows the way back."""
    assert draft.tool and original.preview
    reading, done = replace(draft, tool=draft.tool.hooks.undoes), original.preview
    read = await read_preview(core, io, reading, run)
    draft.read_at, draft.computed = reading.read_at, reading.computed
    was = {target.name: target.before for target in draft.scope or ()}
    targets = [replace(target, after=was[target.name]) for target in read.targets if target.name in was]
    # Read after the change, the original's own words would no longer say what it did.
    if len(targets) == len(done.targets):
        read = replace(read, summary=done.summary, amount=done.amount)
    elif narrow:
        whole = dropped_targets.whole(original)
        read = await partial_previews.narrow(core, io, reading, run, read, whole)
        read = replace(read, summary=partial_previews.summary(reading, targets, len(whole.targets)))
    else:
        read = replace(read, summary=f"{done.summary} ({len(targets):,} of its {len(done.targets):,} targets)")
    read = replace(read, undo_within=None, if_refused=None, if_failed=None, reason=None)
    return replace(read, summary=f"Undo: {read.summary}", targets=targets)


def _original_plan(core: Core, action_id: str) -> Plan:
    loaded = core.load(action_id)
    while loaded.row.amends_id:
        loaded = core.load(loaded.row.amends_id)
    return loaded.plan


def _changed_since(left: Target, found: Target) -> bool | None:
    """`left` is the target as the original action left it; `found` is the target now. None: no way to tell."""
    if left.version is not None and found.version is not None:
        return bool(canonical.plain(found.version) != left.version)
    if left.after is None or found.before is None:
        return None
    now: Any = canonical.plain(found.before)
    if isinstance(now, dict) and isinstance(left.after, dict):
        return any(now.get(name) != value for name, value in left.after.items())
    return bool(now != left.after)


def reads_as_planned(core: Core, loaded: Loaded, draft: Draft) -> bool:
    """Whether this process's tool makes of the stored arguments exactly what was approved."""
    return draft.args is not None and bool(draft.args.plain == drafts.unsealed(core, loaded)["args"])


def reopen(core: Core, loaded: Loaded, hosted: Tool | None = None) -> Draft:
    """The draft of a stored action, for this process's tool of that name."""
    tool = core.tools.any_version(loaded.row, hosted)
    assert tool
    if (draft := recent_plans.take(loaded.plan, tool)) is None:
        draft = Draft(loaded.row.tool, tool)
        drafts.normalise(core, draft, tool.spec.validator, drafts.unsealed(core, loaded)["args"])
    draft.amend_as(core, loaded)
    if loaded.plan.findings:
        draft.findings, draft.effects = loaded.plan.findings, frozenset(loaded.plan.head["declared"])
    return draft
