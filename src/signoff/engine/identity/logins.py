"""Invitations and one-time links. `engine.sign_in` turns them into sessions."""

from signoff.engine.identity import tokens
from signoff.engine.transaction.change import Change, author
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import enrolled
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.views.administration import Token

INVITATION = 3 * 86400.0


def invite(core: Core, tenant: str, name: str, *, kind: str = "invitation") -> Token:
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        return issue_invitation(change, name, author(None), kind)


def issue_invitation(change: Change, name: str, who: str, kind: str = "invitation") -> Token:
    """An `invitation` sets a password; a `link` only signs in. Each works once, and replaces any before it."""
    if (row := enrolled(change.session, tenant := change.task.tenant, name)) is None or row.disabled:
        why = say("{name} is not enrolled in the tenant {tenant}, or is disabled.", name=name, tenant=tenant)
        raise SignoffError("not_found", why)
    tokens.withdraw_of(change, name, who, [kind])
    return tokens.issue(change, kind, row.id, who, INVITATION)
