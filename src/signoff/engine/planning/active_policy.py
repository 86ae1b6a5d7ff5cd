"""Which policy is the active one. The database follows the code until a person activates a policy by name."""

import json
from typing import Any

from signoff.engine.planning import policy_tests
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.policy_binding import Own
from signoff.engine.transaction.roles_now import Standing
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.quorum import Terms
from signoff.model.records import PolicyRow, Setting
from signoff.policy.file import Source
from signoff.policy.rules import Policy
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.views.administration import Activation, Apart

#: Settings: the active version; who activated it, once a person has; and the policies that programs have of their own.
ACTIVE, _CHOSEN_BY, _PROGRAMS = "policy", "policy_by", "policies_at_work"
#: A program at work notes its policy this often, and counts as stopped when it has not for three times as long.
_NOTE_EVERY = 600.0


def is_due(core: Core) -> bool:
    return core.own is not None and core.db.now() >= core.own.next_note


def at_work(core: Core) -> None:
    """Call this before a program's work. Opening a gate, reading and checking do not, and so change nothing."""
    if not (own := core.own) or not is_due(core):
        return
    with core.db.read() as session:
        follows, noted = follows_code(core, session, own), _programs(session).get(own.name)
        is_noted = noted and noted[0] == own.policy.version and session.now() - noted[1] < _NOTE_EVERY
    if follows:
        policy_tests.require_passing(core, own.policy, own.name)
    if follows or not is_noted:
        with core.changing_task(administration("")) as change:
            session = change.session
            if follows and follows_code(core, session, own):
                make_active(change, own.policy, None, source=own.name)
            store(session, own.policy)
            programs = _programs(session) | {own.name: (own.policy.version, change.now)}
            session.insert(Setting(_PROGRAMS, json.dumps(programs)), replace=True)
    own.next_note = core.db.now() + _NOTE_EVERY


def follows_code(core: Core, session: Session, own: Own) -> bool:
    """Whether the program's policy becomes active. A stored one never does, so old code rolls nothing back."""
    is_new = session.get(PolicyRow, own.policy.version) is None
    return is_new and session.get(Setting, _CHOSEN_BY) is None and core.active_policy(session).changes is None


def foreseen(core: Core, session: Session) -> Policy | None:
    """The program's policy, if its first call would make that the active one."""
    own = core.own
    return own.policy if own and not own.next_note and follows_code(core, session, own) else None


def refuse_if_any_is_active(core: Core, blank: Source) -> None:
    if core.db.get(Setting, ACTIVE):
        blank.refuse_if_blank()


def nobody_approves(session: Session, policy: Policy) -> str | None:
    """A policy whose replacement nobody could approve would be active for good."""
    seats = policy.changes.approvers if policy.changes else ()
    if empty := Terms(seats).unfillable(Standing.of_everyone(session, DEFAULT_TENANT).roster):
        return f"Nobody could approve this policy's replacement. First enrol someone as: {', '.join(empty)}."
    return None


def store(session: Session, policy: Policy) -> None:
    if session.get(PolicyRow, policy.version) is None:
        session.insert(PolicyRow(policy.version, policy.text), replace=True)


def make_active(change: Change, policy: Policy, by: str | None, **more: Any) -> None:
    """`change` holds the lock of the whole database's administration."""
    session = change.session
    before = session.get(Setting, ACTIVE)
    replaces = before.value if before else None
    if replaces == policy.version and session.get(Setting, _CHOSEN_BY) is not None:
        return
    store(session, policy)
    session.insert(Setting(ACTIVE, policy.version), replace=True)
    if by:
        session.insert(Setting(_CHOSEN_BY, by), replace=True)
    who = f"person:{by}" if by else SYSTEM
    change.event("policy.activated", who, version=policy.version, replaces=replaces, policy=policy.text, **more)


def history(session: Session) -> list[Activation]:
    """Newest first."""
    found = []
    for event in session.all(q.CHAIN, tenant="", task_id="", since=0):
        if event.kind == "policy.activated":
            said, by = event.data, event.who.partition(":")[2] or None
            more = said.get("replaces"), said.get("source"), said.get("request")
            found.append(Activation(said["version"], times.moment(event.at), by, *more))
    return found[::-1]


def once_active(core: Core, session: Session, version: str) -> Policy:
    """The start of a version is enough."""
    start = version.strip().lower()
    fitting = {each.version for each in history(session) if start and each.version.startswith(start)}
    if len(fitting) != 1:
        problem = "More than one policy's version starts with" if fitting else "No policy was active with the version"
        raise SignoffError("not_found", f"{problem} {version!r:.40}. `signoff policy history` lists them.")
    return core.policy_at(session, fitting.pop())


def previous(core: Core, session: Session) -> Policy:
    active = core.active_policy(session).version
    if earlier := next((each.version for each in history(session) if each.version != active), None):
        return core.policy_at(session, earlier)
    raise SignoffError("no_earlier_policy", "There is no earlier policy to go back to.")


def _programs(session: Session) -> dict[str, tuple[str, float]]:
    setting = session.get(Setting, _PROGRAMS)
    noted = json.loads(setting.value) if setting else {}
    return {name: (version, at) for name, (version, at) in noted.items() if session.now() - at < 3 * _NOTE_EVERY}


def apart(core: Core, session: Session) -> list[Apart]:
    """The programs, this one among them, whose calls must pass two policies."""
    programs = _programs(session)
    if core.own and not foreseen(core, session):
        programs[core.own.name] = core.own.policy.version, session.now()
    active = core.active_policy(session).version
    return [Apart(name, version, times.moment(at)) for name, (version, at) in programs.items() if version != active]
