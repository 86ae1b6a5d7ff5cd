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


def withdraw_access(core: Core, replaced: Mapping[str, Access]) -> None:
    """`replaced` is by tenant. It counts only where it has gone further than the backup."""
    with core.db.read() as session:
        heads = {tenant: session.get(TaskRow, tenant, "") for tenant in replaced}
        # Any of these may have been used or ended since, and a person only has to sign in again.
        sign_ins = [
            row
            for row in session.all(backup.UNREVOKED_TOKENS)
            if row.kind not in tokens.BEARER and session.now() < (row.expires_at or float("inf"))
        ]
    later = [tenant for tenant, head in heads.items() if replaced[tenant].changes > (head.chain_length if head else 0)]
    for tenant in sorted({*later, *(row.tenant for row in sign_ins)} - {""}):
        with core.changing_task(administration(tenant)) as change:
            ended = [row.id for row in sign_ins if row.tenant == tenant]
            if tenant in later:
                ended += replaced[tenant].revoked_tokens
                _keep_people_out(change, replaced[tenant])
                _keep_freezes(change, replaced[tenant])
            for token in filter(None, (change.session.get(TokenRow, id) for id in ended)):
                tokens.withdraw(change, token, SYSTEM)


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
        if (login := session.get(LoginRow, tenant, id)) and login.password not in (None, password):
            session.update(login, password=None)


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
