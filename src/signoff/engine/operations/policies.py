"""Reading and replacing the policy. It binds every tenant, so only people of the default tenant may do either."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from signoff.engine.decisions import policies
from signoff.engine.identity import admins
from signoff.engine.planning import active_policy, policy_tests
from signoff.engine.queries import read_access, snapshots, token_scope
from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.operations.declaration import serves
from signoff.operations.policies import Given, Policies
from signoff.policy import changes, file
from signoff.policy.rules import Policy
from signoff.runtime.io import BLOCKING, run
from signoff.views.administration import Activation, PolicyChange, StoredPolicy, Tested
from signoff.views.caller import Caller


@contextmanager
def _allowed(core: Core, caller: Caller, *, replacing: bool = False) -> Iterator[None]:
    if caller.tenant != DEFAULT_TENANT:
        why = "The policy binds every tenant, so it takes a token of the default tenant."
        raise token_scope.refusal(core, caller, None, why)
    if replacing:
        admins.require(core, caller, policies.REPLACING)
    else:
        read_access.require(core, caller, "policy")
    try:
        yield
    except SignoffError as error:
        # Over HTTP, `invalid_policy` means that the server's own policy is broken. Here the request is at fault.
        if error.code == "invalid_policy" and not caller.trusted:
            raise SignoffError("invalid_request", error.message) from None
        raise


@serves(Policies.show)
def show(core: Core, caller: Caller, version: str | None) -> StoredPolicy:
    with _allowed(core, caller), core.db.read() as session:
        active = core.active_policy(session)
        policy = active if version is None else active_policy.once_active(core, session, version)
        apart = tuple(active_policy.apart(core, session))
    return StoredPolicy(policy.version, policy.version == active.version, policy.as_written(), apart)


@serves(Policies._policy_history)
def history(core: Core, caller: Caller) -> list[Activation]:
    with _allowed(core, caller), core.db.read() as session:
        return active_policy.history(session)[::-1]


@serves(Policies.diff)
def diff(core: Core, caller: Caller, policy: Given) -> PolicyChange:
    with _allowed(core, caller), core.db.read() as session:
        new, active = file.load(policy), core.active_policy(session)
    return PolicyChange(new.version, active.version, tuple(changes.between(active, new)), False, None)


@serves(Policies.test)
def test(core: Core, caller: Caller, policy: Given | None) -> list[Tested]:
    with _allowed(core, caller):
        with core.db.read() as session:
            tested = core.active_policy(session) if policy is None else file.load(policy)
        return policy_tests.run(tested, core.tools)


@serves(Policies.activate)
def activate(core: Core, caller: Caller, policy: Given, replaces: str | None) -> PolicyChange:
    with _allowed(core, caller, replacing=True):
        name = "The policy" if isinstance(policy, Mapping) else str(policy)
        return _activate(core, caller, file.load(policy), name, replaces)


@serves(Policies.rollback)
def rollback(core: Core, caller: Caller, to: str | None, replaces: str | None) -> PolicyChange:
    with _allowed(core, caller, replacing=True):
        with core.db.read() as session:
            old = active_policy.previous(core, session) if to is None else active_policy.once_active(core, session, to)
        return _activate(core, caller, old, f"The policy {old.version}", replaces)


def _activate(core: Core, caller: Caller, policy: Policy, name: str, replaces: str | None) -> PolicyChange:
    done = run(policies.activate(core, BLOCKING, caller, policy, name, replaces))
    request = snapshots.action(core, done.request) if done.request else None
    is_active = request is None or request.state == "succeeded"
    return PolicyChange(done.version, done.replaces, done.differences, is_active, request)
