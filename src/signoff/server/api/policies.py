"""The database's policy. It binds every tenant, so only people of the default tenant may read or replace it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Response
from pydantic import Field

from signoff.engine.identity import admins
from signoff.engine.queries import token_scope
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import PERSON, Asked, Context, Routes, reply
from signoff.views.administration import Activation, PolicyChange, StoredPolicy, Tested

routes = Routes("Policy")

Written = Annotated[dict[str, Any], Field(description="What a policy file holds, as JSON.")]
Replaces = Annotated[str | None, Field(description="Refuse it if the active version is not this one.")]


class Candidate(bodies.Body):
    policy: Written


class PolicyToTest(bodies.Body):
    policy: Written | None = None


class NewPolicy(Candidate):
    replaces: Replaces = None


class Rollback(bodies.Body):
    to: str | None = Field(None, description="A version; else the one before the active one.")
    replaces: Replaces = None


@contextmanager
def _allowed(asked: Context, *, replaces: bool = False) -> Iterator[None]:
    if asked.tenant != DEFAULT_TENANT:
        why = "The policy binds every tenant, so it takes a token of the default tenant."
        raise token_scope.refusal(asked.core, asked.caller, None, why)
    if replaces:
        admins.require(asked.core, asked.tenant, asked.name, "replace the policy")
    else:
        asked.require_any(admins.WATCHERS, "the policy")
    try:
        yield
    except SignoffError as error:
        # Elsewhere this code is the server's own fault. Here it is the request's.
        raise SignoffError("invalid_request", error.message) if error.code == "invalid_policy" else error from None


@routes("GET /v1/policy", PERSON, StoredPolicy)
def show_policy(asked: Asked, version: str | None = None) -> Response:
    """Read the active policy, or one that was active."""
    with _allowed(asked):
        return reply(asked.gate.policies.show(version))


@routes("GET /v1/policy/history", PERSON, shapes.page(Activation))
def policy_history(asked: Asked, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Response:
    """List the activations, oldest first."""
    with _allowed(asked):
        numbered = list(enumerate(reversed(asked.gate.policies.history())))
    return paging.page_of(numbered, cursor, limit, lambda each: f"{each[0]:012}", lambda each: each[1])


@routes("POST /v1/policy/diff", PERSON, PolicyChange)
def diff_policy(body: Candidate, asked: Asked) -> Response:
    """Say what would change if this policy were activated."""
    with _allowed(asked):
        return reply(asked.gate.policies.diff(body.policy))


@routes("POST /v1/policy/test", PERSON, shapes.page(Tested))
def try_policy(body: PolicyToTest, asked: Asked) -> Response:
    """Run the `tests` of this policy, or of the active one."""
    with _allowed(asked):
        return reply({"items": [vars(each) for each in asked.gate.policies.test(body.policy)], "next": None})


@routes("POST /v1/policy/activate", PERSON, PolicyChange)
def activate_policy(body: NewPolicy, asked: Asked) -> Response:
    """Make a policy the active one.

    If the active one has `changes`, the answer holds a request, which must be approved first.
    """
    with _allowed(asked, replaces=True):
        return reply(asked.gate.policies.activate(body.policy, by=asked.name, replaces=body.replaces))


@routes("POST /v1/policy/rollback", PERSON, PolicyChange)
def roll_back_policy(body: Rollback, asked: Asked) -> Response:
    """Activate an earlier policy again."""
    with _allowed(asked, replaces=True):
        return reply(asked.gate.policies.rollback(by=asked.name, to=body.to, replaces=body.replaces))
