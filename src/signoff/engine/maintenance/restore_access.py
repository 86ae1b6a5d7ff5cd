"""A restore gives nobody back an access that was taken away after the backup. It only ever takes access away."""

import json
from collections.abc import Mapping

from signoff.engine.identity import tokens
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import freezes_setting
from signoff.model.names import NameSet
from signoff.model.records import LoginRow, PersonRow, Setting, TaskRow, TokenRow
from signoff.store import backup
from signoff.store.backup import Access


def withdraw_access(core: Core, replaced: Mapping[str, Access]) -> list[str]:
    """`replaced` is by tenant. Where it cannot say what has happened since the backup, no credential is kept.

    Returns the ids of the bearer tokens that were revoked for that reason.
    """
    with core.db.read() as session:
        heads = {tenant: session.get(TaskRow, tenant, "") for tenant in replaced}
        live = [row for row in session.all(backup.UNREVOKED_TOKENS) if session.now() < (row.expires_at or float("inf"))]
        logins = session.all(backup.PASSWORDS)
    ahead = {tenant: replaced[tenant].changes - (head.chain_length if head else 0) for tenant, head in heads.items()}
    known, later = ({tenant for tenant, by in ahead.items() if by >= least} for least in (0, 1))
    # A sign-in may have been used or ended since, and a person only has to sign in again.
    doubtful = [row for row in live if row.kind not in tokens.BEARER or row.tenant not in known]
    logins = [row for row in logins if row.tenant not in known]
    for tenant in sorted({*later, *(row.tenant for row in doubtful), *(row.tenant for row in logins)} - {""}):
        with core.changing_task(administration(tenant)) as change:
            ended = [row.id for row in doubtful if row.tenant == tenant]
            if tenant in later:
                ended += replaced[tenant].revoked_tokens
                _keep_people_out(change, replaced[tenant])
                _keep_freezes(change, replaced[tenant])
            for token in filter(None, (change.session.get(TokenRow, id) for id in ended)):
                tokens.withdraw(change, token, SYSTEM)
            for person in (row.person for row in logins if row.tenant == tenant):
                _clear_password(change, person)
    return [row.id for row in doubtful if row.kind in tokens.BEARER]


def _clear_password(change: Change, person: str, *, unless: str | None = None) -> None:
    login = change.session.get(LoginRow, change.task.tenant, person)
    if login and login.password not in (None, unless):
        change.session.update(login, password=None)
        change.event("login.password_cleared", SYSTEM, person=person)


def _keep_people_out(change: Change, access: Access) -> None:
    session, tenant = change.session, change.task.tenant
    for id, roles_json, disabled in access.people:
        if (row := session.get(PersonRow, tenant, id)) is None:
            continue
        still_held = NameSet(json.loads(roles_json))
        if len(roles := sorted(role for role in row.roles if role in still_held)) < len(row.roles):
            session.update(row, roles_json=json.dumps(roles))
            change.event("person.updated", SYSTEM, person=id, roles=roles)
        if disabled and not row.disabled:
            session.update(row, disabled=True)
            change.event("person.disabled", SYSTEM, person=id)
    # The old password may have leaked, and the new one comes from a database that is being given up.
    for id, password in access.passwords:
        _clear_password(change, id, unless=password)


def _keep_freezes(change: Change, access: Access) -> None:
    name = freezes_setting(change.task.tenant)
    stored = change.session.get(Setting, name)
    freezes = json.loads(stored.value if stored else "[]")
    scopes = {(each["agent"], each["tool"]) for each in freezes}
    added = [
        each for each in json.loads(access.settings.get(name, "[]")) if (each["agent"], each["tool"]) not in scopes
    ]
    if added:
        change.session.insert(Setting(name, json.dumps(freezes + added)), replace=True)
    for each in added:
        change.event("freeze.set", SYSTEM, agent=each["agent"], tool=each["tool"], reason=each["reason"])
