"""What the model is told: first whether anything happened, then why, then what to do next."""

import json

from signoff.engine.guards import declines, frozen
from signoff.engine.queries import batch_state, dropped_notice, order_notice
from signoff.engine.transaction.action_record import Loaded
from signoff.model import corrections, outsiders, sequence_tool, states, times
from signoff.model.phrase import Phrase, plain
from signoff.model.records import ActionRow
from signoff.model.short_text import clip
from signoff.policy.verdict import is_not_checked

_SHOWN = 2000
_ASKING_TOOLS = ("ask_person", "escalate")

_TELL_USER = "Do not try another way to the same effect. Tell the user."
_ASK_AGAIN = "If it is still wanted, request it again; that needs a new approval."
_DO_NOT_REPEAT = "Do not repeat it, under this or any other key, and do not report it as done or as failed."
_UNCOUNTED = "Waiting will not help. Tell the user that the policy or the preview must change, or escalate."
_CANCELLED = "Not executed: it was cancelled."
_NOT_THE_REST = "Do not request the rest. Tell the user."
_UNKNOWN = "Outcome unknown: it was sent and may have taken effect."

#: What happened, and what to do next, for the states in which neither depends on the action.
_BY_STATE = {
    "needs_input": ("Not executed yet: a person must answer a question first.", "Wait for the answer; do not guess."),
    "failed": ("Failed, with no effect.", "Deal with the cause first. Trying again is a new request."),
    "errored": (
        "It ran and reported an error. What it changed first is not known.",
        "Check the current state before you go on. The identical call would need a person's approval.",
    ),
    "rejected": ("Not executed: it was rejected.", "Do not repeat it or try variants of it. Tell the user the reason."),
    "revoked": ("Not executed: its approval was revoked.", _TELL_USER),
    "expired": ("Not executed: it expired.", f"Silence is not consent. {_ASK_AGAIN}"),
    "cancelled": (_CANCELLED, "Do not request it again unless a person asks you to."),
    "outcome_unknown": (_UNKNOWN, f"{_DO_NOT_REPEAT} Tell the user that it is being checked."),
    "needs_recovery": (_UNKNOWN, f"{_DO_NOT_REPEAT} Tell the user that an operator must check it."),
    "abandoned": ("Outcome unknown, and an operator has stopped looking.", f"{_DO_NOT_REPEAT} Tell the user."),
}

_DEALT_WITH = {
    "completed": "Done: it stopped part of the way, and the rest has since been done.",
    "accepted": "Closed: part of it was done, and it was accepted as it stands.",
    "compensated": "Undone: part of it was done, and it has since been undone.",
}

_AFTER_DENIAL = {
    "invalid_arguments": "Correct the arguments and make a new call.",
    "too_large": "Split the work into smaller calls.",
    "unknown_tool": "Use one of the tools that you were given.",
    "preview_failed": "Check the arguments. If they are right, try again later.",
    "target_changed": "Read the current state before you propose anything else.",
    "no_targets": "Check the arguments.",
    "never": "No approval can change that. Tell the user.",
    "missing_role": "No confirmation can change that. Escalate to someone who has the role.",
    "missing_evidence": "Obtain the evidence and make a new call, or escalate.",
    "policy_error": "This is a fault in the policy or in the arguments that it reads. Tell the user.",
    "human_only": "Escalate, so that a person can take over the task and do it.",
    "unsettled_twin": "It may have taken effect. Do not repeat it; wait for that action, and tell the user.",
    "rejected_twin": "Nobody was asked again. Do not repeat it or try variants of it. Tell the user.",
    "asked_enough": "Nobody was asked again. Stop, and tell the user that they can let you go on if they want to.",
    "too_many_questions": "Nobody was asked again. Go by the answers that you have, or escalate. Do not guess.",
    "human_in_control": "Stop and wait. You will get a brief when the task is handed back.",
    "task_paused": "Stop and wait until a person resumes the task.",
    "lease_lost": "Take the task over again first.",
    "draining": "Wait for its outcome, then make the call again.",
    "invalid_after": "Name an action of this task, or wait for the earlier calls to end.",
    "task_closed": "Stop working on this task.",
    "limit_reached": "Do not split it into smaller calls. Try again later, or escalate.",
    "too_many_pending": "Wait for those to be decided first.",
    "frozen": "Do not work around it. Tell the user, and try again once the freeze is lifted.",
    "approval_void": _ASK_AGAIN,
    "policy_changed": _ASK_AGAIN,
}


def after_denial(code: str | None, why: Phrase | None = None) -> str:
    if code == "limit_reached" and why and is_not_checked(why):
        return _UNCOUNTED
    if code == "rejected_twin" and declines.own_no(why):
        return "Nobody was asked again. If the user wants it after all, they can change their answer to that request."
    return _AFTER_DENIAL.get(code or "", _TELL_USER)


def message(loaded: Loaded, url: str | None) -> str:
    row, url = loaded.row, None if loaded.row.outsider else url
    why = _told(row, Phrase.loads(row.detail)).strip() if row.detail else ""
    why += "." if why and why[-1] not in ".?!。" else ""
    told = _of_sequence(loaded, why, url) if row.is_sequence else None
    in_steps = [f"Step {step.row.step}: {said}" for step in loaded.steps if (said := _changes(step))]
    private = "Staff's words are for you: do not quote them." if f"{outsiders.STAFF} said:" in why.lower() else ""
    parts = [*(told or _sentences(loaded, why, url)), private, _changes(loaded), *in_steps, _results(loaded)]
    return " ".join(filter(None, parts))


def _told(row: ActionRow, phrase: Phrase | None) -> str:
    return outsiders.told(phrase, row.actor, row.outsider) if phrase else ""


def _results(loaded: Loaded) -> str:
    """Of a sequence's finished steps. They come last, so that a host can put the whole results in their place."""
    done = [step.row for step in loaded.steps if step.row.state == "succeeded"]
    share = max(_SHOWN * 2 // max(len(done), 1), 40)
    each = (f"{step.step}. {step.tool}: {clip(_result(step), share)}" for step in done)
    return sequence_tool.RESULTS + "\n".join(each) if done and not loaded.row.erased_at else ""


def _changes(loaded: Loaded) -> str:
    return " ".join(filter(None, [_edit_notice(loaded), dropped_notice.notice(loaded), _separately(loaded)]))


def _separately(step: Loaded) -> str:
    why = step.plan.head.get("separately") if step.row.sequence_id and step.row.state in states.UNSENT else None
    return f"It is asked separately, once the steps before it have run. {Phrase.from_json(why)}" if why else ""


def _of_sequence(loaded: Loaded, why: str, url: str | None) -> list[str] | None:
    """None where a sequence is told like any call."""
    row, turn = loaded.row, loaded.turn
    done = [step.row for step in loaded.steps if step.row.state == "succeeded"]
    if row.state == "succeeded":
        undone = "It has since been undone." if row.code == "compensated" else ""
        return ["Done: every step ran.", undone, "Do not repeat it.", why if row.erased_at else ""]
    if row.state == "partial" and row.code not in _DEALT_WITH and not batch_state.under_way(loaded.follow_ups):
        next_step = "Tell the user. A person can propose the rest, or undo the steps that were done."
        stop = after_denial(row.code) if row.code in ("human_in_control", "task_paused") else ""
        certain = any(step.row.effect_key and step.row.state in ("succeeded", "partial") for step in loaded.steps)
        happened = "Partly done." if certain else "Stopped. What it changed first is not known."
        return [happened, why, "Do not repeat the whole sequence.", stop, next_step]
    if turn is None or (row.state == "approved" and turn.row.state == "approved"):
        return None
    progress = f"Not finished: {len(done)} of {len(loaded.steps)} steps are done, and the rest wait for step {row.item}"
    link = url and url.removesuffix(row.id) + turn.row.id
    return [f"{progress} ({turn.row.tool}).", f"That step: {message(turn, link)}", "Do not call the steps one by one."]


def _sentences(loaded: Loaded, why: str, url: str | None) -> list[str]:
    row = loaded.row
    until = plain(times.moment(row.expires_at or row.created_at))
    if in_order := order_notice.sentences(loaded, why):
        return in_order
    match row.state:
        case "planning":
            return ["Not executed yet: its plan is being prepared. Wait for it; do not make a new call."]
        case "awaiting_approval" if row.rides_along:
            return [f"Not executed yet: it is step {row.step} of {row.sequence_id}, and is decided with that."]
        case "awaiting_approval":
            is_customer = row.outsider == outsiders.CUSTOMER
            waits, *more = _waits_in_app(row, why, until) if is_customer else _waits(loaded, why, until)
            return [
                f"Not executed yet: {waits}",
                *(_told(row, Phrase.from_json(warning)) for warning in json.loads(row.warnings)),
                _told(row, frozen.notice(loaded)),
                order_notice.waiting(loaded),
                *more,
                f"It can be reviewed at {url}." if url else "",
                "Tell the user that it is waiting. Do not change it or try another way.",
                "The identical call picks up the decision.",
            ]
        case "approved" if held := frozen.notice(loaded):
            next_step = "Do not work around it. Tell the user. The identical call runs it once the freeze is lifted."
            return ["Not executed yet: it is approved, but such calls are frozen.", _told(row, held), next_step]
        case "approved":
            next_step = "The identical call runs it or picks up the result."
            return [f"Not executed yet: it is approved, and must run by {until}.", why, next_step]
        case "executing":
            return ["It is running now. Wait for it; the identical call picks up the result."]
        case "succeeded":
            undone = "It has since been undone." if row.code == "compensated" else ""
            result = why if row.erased_at else f"Result: {_result(row)}"
            return ["Done.", undone, "Do not repeat it." if row.effect_key else "", result]
        case "partial":
            return _partial(loaded, why)
        case "stale" | "cancelled" if row.code == "accepted":
            return [_CANCELLED, why, _NOT_THE_REST]
        case "rejected" if any(row.is_for(vote.person) and not vote.approve for vote in loaded.votes):
            return _declined(row, why)
        case "rejected" if row.outsider == outsiders.CUSTOMER:
            next_step = "Do not repeat it or try variants of it. Tell the user that staff did not approve it."
            return [_BY_STATE[row.state][0], why, next_step]
        case "stale":
            return [
                f"Not executed: things changed after the plan was made: {why}",
                "Read the current state. If it still makes sense, request it again; that needs a new approval.",
            ]
        case "denied" if row.code == "human_only" and row.origin != "agent":
            still = "The escalation is still open." if row.link == "adoption" else ""
            return ["Not executed: denied.", why, still, "Take over the task, and then make the call."]
        case "denied":
            return [
                "Not executed: denied.",
                why,
                after_denial(row.code, Phrase.loads(row.detail) if row.detail else None),
            ]
        case "cancelled" if row.code == "restored":
            next_step = "Do not request it again until a person has checked. Tell the user."
            return ["Cancelled by a restore, and it may have been done already.", why, next_step]
        case "cancelled" if row.code in ("human_in_control", "task_paused"):
            return [_CANCELLED, why, after_denial(row.code), "It would then need a new approval."]
        case "cancelled" if row.code == "new_message":
            return ["Not executed: the request was withdrawn.", why, "Go by that message.", _ASK_AGAIN]
        case "cancelled" if row.code == "tool_changed":
            return [_CANCELLED, why, _ASK_AGAIN]
        case "superseded":
            return [f"Not executed: {row.next_id} took its place.", why, "The identical call picks up that one."]
        case "needs_input" if row.outsider == outsiders.CUSTOMER:
            whom = "it is waiting for staff" if row.code == "escalation" else "the user is being asked in the app"
            return [f"Not executed yet: {whom}.", why, _BY_STATE[row.state][1]]
    happened, next_step = _BY_STATE[row.state]
    return [happened, why, next_step]


def _declined(row: ActionRow, why: str) -> list[str]:
    if row.next_id:
        taken_up = f"The user said no at first, and has since taken it up again as {row.next_id}."
        return [taken_up, "That may have run. Go by that action, and do not ask for it again."]
    next_step = "That is the user's answer. Go by what they say, and ask for it again only if they do."
    if row.code == "lifted":
        next_step = "They have since taken that back. You may ask them again, with a new call under a new key."
    return ["Not executed: it was rejected.", why, next_step]


def _waits(loaded: Loaded, why: str, until: str) -> list[str]:
    row = loaded.row
    so_far = f"Approved so far by {' and '.join(loaded.approvers())}." if loaded.approvers() else ""
    stuck = f"{why} Tell the user that an admin must enrol someone." if row.code == "seats_unfillable" else ""
    return [f"it needs approval from {row.terms.who()} by {until}.", so_far, stuck, _evidence(row, why)]


def _waits_in_app(row: ActionRow, why: str, until: str) -> list[str]:
    """For a customer's request. It names no role and no member of staff."""
    terms = row.terms
    if terms.asks:
        then = "Staff decide after that." if terms.actor and terms.staff.seats else ""
        return [f"the user is being asked to confirm it in the app, by {until}.", then, _evidence(row, why)]
    confirmed = "the user has confirmed it, and " if terms.consented else ""
    stuck = "No member of staff can decide it at present." if row.code == "seats_unfillable" else ""
    return [f"{confirmed}it is waiting for staff, who have until {until}.", stuck, _evidence(row, why)]


def _evidence(row: ActionRow, why: str) -> str:
    return f"{why} Supply it, in answer to {row.question_id}." if row.code == "evidence_requested" else ""


def _partial(loaded: Loaded, why: str) -> list[str]:
    row, whole = loaded.row, "Do not repeat the whole call."
    if row.code in _DEALT_WITH:
        return [_DEALT_WITH[row.code], why, whole, _NOT_THE_REST]
    if running := batch_state.under_way(loaded.follow_ups):
        what = "An undo" if running.purpose == "compensation" else "The rest"
        next_step = f"{what} has been requested already, as {running.id}. Wait for that, and tell the user."
    elif not batch_state.has_rest(loaded):
        next_step = f"{_NOT_THE_REST} An operator must settle it."
    elif row.hosted or row.origin != "agent":
        next_step = "Tell the user. A person can propose the rest as a new plan."
    else:
        next_step = "Tell the user. The rest can be requested as a new plan, by a person or by your program's retry."
    return ["Partly done.", why, whole, next_step]


def _result(row: ActionRow) -> str:
    """A person's answer is never cut."""
    if row.link == "answer" and row.tool in _ASKING_TOOLS and row.result:
        return json.dumps(json.loads(row.result), ensure_ascii=False)
    return clip(_readable(row.result), _SHOWN)


def _readable(result: str | None) -> str:
    if result is None or len(result) > 100 * _SHOWN:
        return result or "null"
    value = json.loads(result)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _edit_notice(loaded: Loaded) -> str:
    row = loaded.row
    if not (editors := row.edited_by) or row.state == "superseded":
        return ""
    args = clip(json.dumps(loaded.plan.args, ensure_ascii=False), _SHOWN)
    what = "It ran with" if row.consumed_at is not None else "They are now"
    who = " and ".join(dict.fromkeys(outsiders.named(each, row.actor, row.outsider) for each in editors))
    told = f"Note: {who} changed your arguments. {what}: {args}. Do not send the original ones again."
    said = () if row.state == "awaiting_approval" else corrections.among(row.warnings)  # While it waits, all are told.
    return " ".join([told, *(_told(row, each) for each in said)])
