"""The client: the gate's methods, over HTTP."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

from signoff.engine.queries.listing import LARGEST_PAGE
from signoff.model import bounds, canonical, times
from signoff.model.asking import QUESTION_BYTES
from signoff.model.calls import RawArgs, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.ownership import belongs_to_others
from signoff.model.short_text import clip
from signoff.runtime.io import BLOCKING, run
from signoff.sdk.client.admin import People, Tokens, check
from signoff.sdk.client.channels import Channels
from signoff.sdk.client.connection import Connection, path
from signoff.sdk.client.policies import Policies
from signoff.sdk.client.remote import Remote, arguments
from signoff.sdk.task import Task
from signoff.views import wire
from signoff.views.action import Action, Case
from signoff.views.administration import Freeze
from signoff.views.question import Question
from signoff.views.reports import Grant, Review, TaskState

#: The steps that are refused, or done again, if they are sent twice. They are never resent.
_ONCE = frozenset({"revoke", "edit", "pass-on", "resolve", "compensate", "remainder"})
#: The steps that an app may relay for an actor.
_RELAYED = frozenset({"approve", "reject", "revoke", "answer", "seen"})


class Client:
    """A served gate. It has the methods of `Gate` that need no tool, and gives out the same tasks and snapshots.

    The token says who is calling, and in which tenant. So `by` and `tenant` may be left out, and must be the
    token's own if given. With an app's token, `by` is the signed-in user whose own confirmation is relayed.
    `channel` and `agent` are accepted so that code for a `Gate` runs unchanged: the server names both.

    `reconnect_for` is how long a request is tried again while the server is away. Too low, and a restart
    reaches the agent as an error; too high, and a wrong address is noticed late.
    """

    def __init__(self, url: str, token: str, *, reconnect_for: times.Duration = 60) -> None:
        self._remote = Remote(Connection(url, token, times.seconds(reconnect_for, zero=True)))
        self.url = self._remote.connection.url
        self.people = People(self._remote)
        self.tokens = Tokens(self._remote)
        self.channels = Channels(self._remote)
        self.policies = Policies(self._remote)

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    @property
    def _me(self) -> dict[str, Any]:
        return check(self._remote, None)

    @property
    def public_key(self) -> str:
        """The Ed25519 key, in hexadecimal, with which a service checks execution tokens."""
        return str(self._me["public_key"])

    def close(self) -> None:
        self._remote.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _each(self, where: str, tenant: str | None, by: str | None = None, **query: Any) -> Iterator[Any]:
        check(self._remote, tenant, by)
        return self._remote.each(where, **query)

    def _do(self, kind: str, id: str, step: str, by: str | None, /, **body: Any) -> Any:
        if step in _RELAYED:
            body["actor"] = by
        elif self._me["kind"] == "person":  # The server refuses any other kind, and audits the try.
            check(self._remote, None, by)
        return run(self._remote.post(BLOCKING, path(kind, id, step), repeatable=step not in _ONCE, **body))

    def _act(self, id: str, step: str, by: str | None, /, **body: Any) -> Action:
        return self._action(self._do("actions", id, step, by, **body))

    def _action(self, data: Any) -> Action:
        return wire.load(Action, data, self._remote)

    def _question(self, data: Any) -> Question:
        return wire.load(Question, data, self._remote)

    # Tools and tasks

    def schemas(self) -> list[dict[str, Any]]:
        """The `name`, `description` and `parameters` of each tool that this token may use."""
        return list(self._remote.each("/tools"))

    def task(
        self,
        id: str,
        actor: str | None = None,
        *,
        tenant: str | None = None,
        goal: str | None = None,
        agent: str | None = None,
    ) -> Task:
        """Get a task, or start one for `actor`. A token that is made for one actor need not name them."""
        where, me = path("tasks", bounds.name(id, "task's id")), check(self._remote, tenant)
        actor = me["for_actor"] if actor is None else bounds.name(actor, "actor")
        state = wire.load(TaskState, run(self._remote.get(BLOCKING, where, actor=actor)))
        goal = state.goal or (clip(str(goal), 2000) if goal else None)
        return Task(self._remote, TaskRef(state.tenant, id, state.actor, goal, parent_id=state.parent_id))

    def tasks(self, *, tenant: str | None = None, ended: bool = False, limit: int = 50) -> list[TaskState]:
        """The open tasks, or the ended ones. Newest first."""
        found = self._each("/tasks", tenant, ended=ended, limit=min(max(limit, 1), LARGEST_PAGE))
        return wire.load(list[TaskState], list(islice(found, max(limit, 0))))

    def held_tasks(self, *, tenant: str | None = None) -> list[TaskState]:
        return wire.load(list[TaskState], list(self._each("/held-tasks", tenant)))

    # Reading

    def action(self, id: str) -> Action:
        return self._action(run(self._remote.get(BLOCKING, path("actions", id))))

    def actions(
        self, *, task: str | Task | None = None, state: str | None = None, tenant: str | None = None
    ) -> list[Action]:
        """Those that this token may read. Oldest first."""
        task = task.id if isinstance(task, Task) else task if task is None else bounds.name(task, "task's id")
        return list(map(self._action, self._each("/actions", tenant, task=task, state=state)))[::-1]

    def inbox(self, by: str | None = None, *, tenant: str | None = None) -> list[Action]:
        """What this person can decide or resolve. With an app's token, what its user can confirm."""
        if self._me["kind"] != "app":
            return list(map(self._action, self._each("/inbox", tenant, by)))
        if by is None:
            raise SignoffError("actor_required", "Say for which of the app's users: by.")
        waiting = self._each("/actions", tenant, actor=bounds.name(by, "actor"), state="awaiting_approval")
        own = (each for each in map(self._action, waiting) if each.confirmer)
        return [each for each in own if not belongs_to_others(each.preview, by)][::-1]

    # Deciding

    def approve(self, id: str, *, by: str | None = None, plan_hash: str, channel: str | None = None) -> Action:
        """Vote for the plan with this hash. The server's worker runs it once it is approved."""
        return self._act(id, "approve", by, plan_hash=str(plan_hash))

    def mark_seen(self, id: str, *, by: str | None = None) -> None:
        self._do("actions", id, "seen", by)

    def reject(
        self, id: str, *, by: str | None = None, reason: str, plan_hash: str | None = None, channel: str | None = None
    ) -> Action:
        return self._act(id, "reject", by, reason=bounds.statement(reason, "reason"), plan_hash=plan_hash)

    def revoke(self, id: str, *, by: str | None = None, reason: str) -> Action:
        return self._act(id, "revoke", by, reason=bounds.statement(reason, "reason"))

    def edit(self, id: str, *, by: str | None = None, args: RawArgs, plan_hash: str | None = None) -> Action:
        return self._act(id, "edit", by, args=arguments(args), plan_hash=plan_hash)

    def lift_rejection(self, id: str, *, by: str | None = None) -> Action:
        return self._act(id, "lift-rejection", by)

    def request_evidence(self, id: str, *, by: str | None = None, text: str) -> Question:
        return self._question(self._do("actions", id, "request-evidence", by, text=text))

    # Questions and escalations

    def question(self, id: str) -> Question:
        return self._question(run(self._remote.get(BLOCKING, path("questions", id))))

    def questions(
        self, *, by: str | None = None, task: str | Task | None = None, tenant: str | None = None
    ) -> list[Question]:
        """The open questions that this token may read, or one task's. With `by`, those that they can answer now."""
        task = task.id if isinstance(task, Task) else task
        if by is None or self._me["kind"] != "app":
            return list(map(self._question, self._each("/questions", tenant, by, task=task, mine=by is not None)))
        found = map(self._question, self._each("/questions", tenant, task=task, actor=bounds.name(by, "actor")))
        return [question for question in found if question.to is None and not question.done]

    def answer(self, id: str, *, by: str | None = None, answer: Any) -> Question:
        try:
            answer = canonical.plain(answer, QUESTION_BYTES)
        except SignoffError as error:
            raise SignoffError("invalid_answer", f"{error} The question is still open.") from None
        return self._question(self._do("questions", id, "answer", by, answer=answer))

    def pass_on(self, id: str, *, by: str | None = None, to: str, note: str) -> Question:
        return self._question(self._do("questions", id, "pass-on", by, to=to, note=note))

    def adopt(self, id: str, *, by: str | None = None, candidate: int = 0) -> Action:
        return self._action(self._do("questions", id, "adopt", by, candidate=candidate))

    # Controls

    def grants(self, *, tenant: str | None = None) -> list[Grant]:
        return wire.load(list[Grant], list(self._each("/grants", tenant)))

    def revoke_grant(self, id: str, *, by: str | None = None) -> Grant:
        check(self._remote, None, by)
        return wire.load(Grant, run(self._remote.post(BLOCKING, path("grants", id, "revoke"), repeatable=True)))

    def break_glass(self, id: str, *, by: str | None = None, plan_hash: str, reason: str) -> Action:
        return self._act(id, "break-glass", by, plan_hash=str(plan_hash), reason=reason)

    def reviews(self, *, by: str | None = None, tenant: str | None = None) -> list[Review]:
        return [
            wire.load(Review, each, self._remote) for each in self._each("/reviews", tenant, by, mine=by is not None)
        ]

    def review(self, id: str, *, by: str | None = None, finding: str) -> Review:
        return wire.load(Review, self._do("actions", id, "review", by, finding=finding), self._remote)

    def freeze(
        self,
        *,
        by: str | None = None,
        reason: str,
        tenant: str | None = None,
        agent: str | None = None,
        tool: str | None = None,
        unseen: bool = False,
    ) -> Freeze:
        check(self._remote, tenant, by)
        frozen = self._remote.post(
            BLOCKING, "/freezes", repeatable=True, reason=reason, agent=agent, tool=tool, unseen=unseen
        )
        return wire.load(Freeze, run(frozen))

    def unfreeze(
        self, *, by: str | None = None, tenant: str | None = None, agent: str | None = None, tool: str | None = None
    ) -> None:
        check(self._remote, tenant, by)
        run(self._remote.post(BLOCKING, "/freezes/lift", repeatable=False, agent=agent, tool=tool))

    def freezes(self, *, tenant: str | None = None) -> list[Freeze]:
        return wire.load(list[Freeze], list(self._each("/freezes", tenant)))

    # Recovering

    def recovery(self, *, tenant: str | None = None) -> list[Case]:
        return [wire.load(Case, each, self._remote) for each in self._each("/recovery", tenant)]

    def resolve(
        self,
        id: str,
        *,
        by: str | None = None,
        outcome: str,
        evidence: str,
        result: Any = None,
        channel: str | None = None,
    ) -> Action:
        result = canonical.plain(result, bounds.RESULT_BYTES)
        return self._act(id, "resolve", by, outcome=outcome, evidence=evidence, result=result)

    def check_again(self, id: str, *, by: str | None = None) -> Action:
        return self._act(id, "check-again", by)

    def compensate(self, id: str, *, by: str | None = None) -> Action:
        return self._act(id, "compensate", by)

    def remainder(self, id: str, *, by: str | None = None) -> Action:
        return self._act(id, "remainder", by)
