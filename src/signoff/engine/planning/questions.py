"""Put a question to the actor, or escalate to a role."""

import json
from dataclasses import replace
from typing import Any

from signoff.engine.guards import limits, repeated_questions
from signoff.engine.planning import active_policy, task_steps
from signoff.engine.planning.draft import read_call
from signoff.engine.tasks import handler_replay, resume_handlers
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, canonical, masking, outsiders
from signoff.model.asking import Asking
from signoff.model.calls import Checkpoint, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.records import ActionRow, QuestionRow, TaskRow
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.runtime.ids import new_id
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools.arguments import SchemaValidator


def ask(
    core: Core,
    task: TaskRef,
    asking: Asking,
    key: str | None,
    within: float | None,
    checkpoint: Checkpoint | None,
    request_id: str | None = None,
) -> QuestionRow:
    """The same key is the same question. With no key, so is an identical one until its end has been returned once."""
    if asking.form is not None:
        form_validator(asking.form)
        if masking.has_secrets(asking.form):
            raise SignoffError(
                "invalid_question",
                "A form cannot ask for a secret: the answer is stored, and given to the model. "
                "Let the tool read the secret from where it is kept.",
            )
    digest = core.keys.digest(json.dumps(canonical.plain(vars(asking), reveal=True), sort_keys=True))
    live_key = f"same:{digest}" if key is None else f"key:{bounds.name(key, 'key')}"
    request = None if request_id is None or key is not None else f"ask:{bounds.name(request_id, 'Idempotency-Key')}"
    asking = with_checked_candidates(core, asking)
    active_policy.at_work(core)
    with core.changing_task(task) as change:
        session, who = change.session, f"agent:{task.agent}" if task.agent else "agent"
        same = session.one(q.QUESTION_BY_KEY, tenant=task.tenant, task_id=task.id, live_key=live_key)
        this_run = handler_replay.of(task)
        if same and key is None and not this_run and request_dedup.is_too_old(same, change.now):
            expire_if_due(change, same)
            change.release_key(same)
            same = None
        if earlier_id := request_dedup.recall(session, task, request, digest):
            same = session.get(QuestionRow, earlier_id)
        if same is None and key is None and this_run:
            same = handler_replay.earlier_question(session, task, digest)
        if same and same.input_hash != digest:
            why = f"The key '{key}' already names another question in this task ({same.id})."
            raise SignoffError("key_conflict", why)
        if same:
            expire_if_due(change, same)
            question = same
        else:
            outsider = _may_ask(core, change, asking, who)
            question = open_question(core, change, asking, who, within=within)
            session.update(question, call_key=key, live_key=live_key, input_hash=digest, outsider=outsider)
        request_dedup.remember(change, request, digest, question.id)
        if question.state == "open" and checkpoint:
            resume_handlers.save(core, change, task, checkpoint, paused=False)
        change.hand_over(question)
        if this_run:
            this_run.saw(question.id, done=question.state != "open")
        return question


def _may_ask(core: Core, change: Change, asking: Asking, who: str) -> str | None:
    """Returns the question's `outsider`."""
    if (control := change.task.control) != "agent":
        code = {"closed": "task_closed", "paused": "task_paused"}.get(control, "human_in_control")
        raise change.refuse(who, None, code, "The agent does not have this task, so it cannot ask anyone.")
    actor, policy = change.task.actor, core.policy(change.session)
    if actor in (standing := Standing.of(change.session, change.task.tenant, actor)).disabled:
        raise change.refuse(who, None, "actor_disabled", f"{actor} is disabled, so nothing is asked in their name.")
    outsider = standing.outsider(actor, policy)
    try:
        room_to_ask(change.session, policy, change.task, asking, outsider)
    except Blocked as blocked:
        raise change.refuse(who, None, blocked.code, str(blocked.why)) from None
    return outsider


def room_to_ask(session: Session, policy: Policy, task: TaskRow, asking: Asking, outsider: str | None) -> None:
    limits.room_to_wait(session, policy, task)
    if outsider == outsiders.CUSTOMER and asking.to is None:
        repeated_questions.check(session, policy, task, asking.text)


def form_validator(form: dict[str, Any]) -> SchemaValidator:
    """Checks `{"answer": ...}`, since an answer need not be an object."""
    shared: dict[str, Any] = {key: form[key] for key in ("$defs", "definitions") if key in form}
    closed = {"additionalProperties": False} if "properties" in form else {}
    try:
        return SchemaValidator({"type": "object", "properties": {"answer": closed | form}, **shared})
    except SignoffError as error:
        raise SignoffError("invalid_question", f"The form cannot be used. {error}") from None


def with_checked_candidates(core: Core, asking: Asking) -> Asking:
    """Each candidate as a call would be stored: normalised, and with its secrets set apart."""
    candidates, evidence, text = [], asking.evidence, asking.text
    for candidate in asking.candidates:
        draft = read_call(core, candidate["tool"], candidate["args"])
        if draft.refusal:
            raise SignoffError("invalid_question", f"The candidate {draft.name} is no valid call. {draft.refusal.why}")
        shown = {"tool": draft.name, "args": canonical.loads(draft.args_text)}
        hidden = {"given": draft.given, "secrets": [list(path) for path in draft.secrets]} if draft.secrets else None
        candidates.append(shown | {"hidden": hidden, "role": draft.tool and draft.tool.spec.requires_role})
        evidence, text = draft.scrub(evidence), draft.scrub(text)
    return replace(asking, candidates=tuple(candidates), evidence=evidence, text=text)


def open_question(
    core: Core, change: Change, asking: Asking, who: str, action: ActionRow | None = None, within: float | None = None
) -> QuestionRow:
    session, task, now = change.session, change.task, change.now
    expires_at = now + (within or core.policy(session).answer_within)
    if asking.kind == "evidence" and action and action.expires_at:
        expires_at = action.expires_at
    body = {name: getattr(asking, name) for name in ("options", "form", "fills", "category", "evidence")}
    body["candidates"] = [{"tool": each["tool"], "args": each["args"]} for each in asking.candidates]
    body["steps"] = task_steps.done(session, task) if asking.kind == "escalation" else []
    body["roles_needed"] = [each["role"] for each in asking.candidates]
    if asking.seals_fills:
        body["fills"] = {"sealed": True}
    question = QuestionRow(
        id=new_id("qst"),
        tenant=task.tenant,
        task_id=task.id,
        kind=asking.kind,
        state="open",
        text=asking.text,
        asked_by=who,
        actor=action.actor if action else task.actor,
        created_at=now,
        expires_at=expires_at,
        body=json.dumps(body),
        to_role=asking.to,
        action_id=action.id if action else None,
        code=unheard(session, task.tenant, asking.to),
        outsider=action.outsider if action else None,
    )
    if any(hidden := [each["hidden"] for each in asking.candidates]):
        question.sealed = core.keys.seal(json.dumps(hidden), question.id)
    elif asking.seals_fills:
        question.sealed = core.keys.seal(json.dumps(asking.fills), question.id)
    session.insert(question)
    if action:
        session.update(action, question_id=question.id)
    facts = {"question": question.id, "kind": asking.kind, "text": asking.text, "to": asking.to, "until": expires_at}
    change.event("question.asked", who, action, notice=True, **facts, **task_steps.without_details(body))
    change.wake()
    return question


def unheard(session: Session, tenant: str, role: str | None) -> str | None:
    """The code of an escalation to a role that nobody has. That is said at once, not at the deadline."""
    if role is None or any(role in roles for roles in Standing.of_everyone(session, tenant).roster.values()):
        return None
    return "nobody_has_role"


def expire_if_due(change: Change, question: QuestionRow) -> None:
    """For a question of its own. One about an action ends with that action."""
    if question.state == "open" and question.action_id is None and change.now >= question.expires_at:
        change.end_question(question, "expired", SYSTEM)
