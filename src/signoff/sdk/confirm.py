"""The person who runs a script decides its calls: at the terminal, or later with the commands given here."""

import threading
import time
from functools import partial
from typing import TextIO

from signoff.model import states, times
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.runtime.io import IO
from signoff.sdk.embedded import LocalOperations
from signoff.views.action import Action
from signoff.views.cards import commands, keyboard

#: A process has one keyboard, however many gates and threads it has.
_KEYBOARD = threading.Lock()
_POLL = 0.2
_LOOK_AGAIN = 1.0
#: Someone or something decided first. The action's own state then says what happened.
_OVERTAKEN = {"already_decided", "expired", "cancelled", "plan_changed"}


async def ask_actor(gate: LocalOperations, io: IO, action: Action) -> Action:
    """If the actor's own yes is enough and there is a terminal, ask there. Return the action as it then stands."""
    asked = None
    while action.id != asked and action.state == "awaiting_approval" and (out := keyboard.screen()):
        if action.confirmer != action.actor:
            break
        asked, given_up = action.id, threading.Event()
        try:
            await io.call(partial(_ask, gate, action, out, given_up), is_async=False)
        finally:
            given_up.set()
        action = await action._wait(io, 0)
    return action


class _Watch:
    """Whether an answer is still wanted: the caller has not left, and the plan still waits."""

    def __init__(self, gate: LocalOperations, action: Action, given_up: threading.Event) -> None:
        self._core, self._id, self._given_up = gate._core, action.id, given_up
        self._next_look = 0.0
        self._waiting = True

    def __call__(self) -> bool:
        if self._given_up.is_set():
            return False
        if time.monotonic() >= self._next_look:
            row = self._core.load(self._id).row
            self._waiting = row.state_at(self._core.db.now()) == "awaiting_approval"
            self._next_look = time.monotonic() + _LOOK_AGAIN
        return self._waiting


def _ask(gate: LocalOperations, action: Action, out: TextIO, given_up: threading.Event) -> None:
    from signoff.views.cards.dialog import choose, granting, second_step

    while not _KEYBOARD.acquire(timeout=_POLL):
        if given_up.is_set():
            return
    try:
        if not (wanted := _Watch(gate, action, given_up))():
            return
        now = times.moment(gate._core.db.now())
        gate.mark_seen(action.id, by=action.actor)
        choices = ("yes", "no", *granting(action))
        choice = choose(
            action,
            "Run this?",
            choices,
            out,
            enter="decide later",
            now=now,
            wanted=wanted,
        )
        if choice in granting(action) and not given_up.is_set():
            gate.approve_and_allow(action.id, by=action.actor, plan_hash=action.plan_hash or "", channel="terminal")
        elif choice == "yes" and second_step(action, out, wanted) and not given_up.is_set():
            gate.approve(action.id, by=action.actor, plan_hash=action.plan_hash or "", channel="terminal")
        elif choice == "no":
            reason = None
            try:
                reason = keyboard.ask("Why not? The model is told: ", out, wanted)
            finally:  # The rejection is recorded even if giving the reason is interrupted.
                gate.reject(action.id, by=action.actor, reason=reason, plan_hash=action.plan_hash, channel="terminal")
    except SignoffError as error:
        if error.code not in _OVERTAKEN:
            raise
    finally:
        _KEYBOARD.release()


def next_steps(gate: LocalOperations, action: Action) -> str | None:
    """The action's message, followed by the commands with which a person moves it on."""
    location = gate._core.db.location
    tenant = [] if action.tenant == DEFAULT_TENANT else ["--tenant", action.tenant]
    if action.state == "awaiting_approval":
        roster = {person.id: person.roles for person in gate.people.list(tenant=action.tenant) if not person.disabled}
        lines = list(commands.to_approve(action, roster, location))
        lead, then = "A person can approve it with:", "\nThen run this again, and the same call picks the approval up."
        if action._plan.terms.unfillable(roster):
            lead = "Once people are enrolled (put their names for PERSON_…), they can approve it with:"
    elif action.state in states.IN_DOUBT:
        lines = [
            commands.command(location, "recovery", *tenant),
            commands.command(location, "recovery", "show", action.id),
        ]
        lead, then = "A person can see what is known, and settle it, with:", ""
    elif action.code == "rejected_twin" and action._detail:
        rejected = gate.action(action._detail.values["action"])
        by = action.actor if rejected.code == "declined" or rejected.confirmer == action.actor else "NAME"
        lines = [commands.command(location, "lift-rejection", rejected.id, "--by", by)]
        lead, then = "The rejection stands for an hour. A person can lift it sooner with:", ""
    elif action.code in ("task_paused", "asked_enough"):
        lines = [commands.command(location, "task", "resume", action.task_id, "--by", action.actor, *tenant)]
        lead, then = "A person can resume the task with:", ""
    else:
        return None
    return "\n".join([action.message, "", lead, *(f"    {line}" for line in lines)]) + then
