"""What `signoff doctor` says about the channels."""

from collections.abc import Iterator
from shlex import quote

from signoff.engine.queries.doctor import Finding
from signoff.engine.transaction.context import Core
from signoff.model.short_text import clip
from signoff.notify import settings
from signoff.store import notices
from signoff.store import queries as q
from signoff.store.session import Session


def check_channels(core: Core, session: Session, tenant: str, where: str) -> Iterator[Finding]:
    rows = session.all(notices.CHANNELS, tenant=tenant)
    if not rows:
        fix = f"signoff channel add NAME --apprise URL{where}"
        yield Finding("channels", "warning", "There is no channel, so requests wait unseen.", fix)
    elif not core.url:
        yield Finding("channels", "warning", "Notices have no link.", "Run `signoff serve` once, or set SIGNOFF_URL.")
    else:
        yield Finding("channels", "ok", f"Links in notices lead to {core.url}.")
    for row in rows:
        shared = settings.is_shared(core, row)
        unreached = session.all(notices.UNREACHED, channel_id=row.id, tenant=tenant)
        for each in unreached:
            fix = f"Check the address, then: signoff channel test {row.name} {quote(each.person)}{where}"
            text = f"{row.name} is failing for {each.person} ({each.address}): {each.problem}"
            yield Finding("channels", "problem", text, fix)
        if not settings.is_installed(row.kind):
            fix = f"Install Signoff with the extra `{row.kind}` wherever a worker runs."
            yield Finding("channels", "problem", f"{row.name} cannot be used from here.", fix)
        elif row.problem:
            fix = f"Put the receiver right, then: signoff channel test {row.name}{where}"
            yield Finding("channels", "problem", f"{row.name} is failing: {row.problem}", fix)
        elif (not shared or row.kind in settings.CHAT) and not session.all(notices.CONTACTS, channel_id=row.id):
            text = f"Nobody is linked to {row.name}, so {'no click counts' if shared else 'it reaches nobody'}."
            yield Finding("channels", "warning", text, f"signoff channel link {row.name} PERSON ADDRESS{where}")
        elif not unreached:
            yield Finding("channels", "ok", f"{row.name} has no failing delivery.")
    if rows and not any(settings.is_shared(core, row) for row in rows):
        linked = {each.person for row in rows for each in session.all(notices.CONTACTS, channel_id=row.id)}
        staff = [row.id for row in session.all(q.PEOPLE, tenant=tenant) if row.roles and not row.disabled]
        if linked and (unlinked := [person for person in staff if person not in linked]):
            text = f"These have a role and no address, so no notice reaches them: {clip(', '.join(unlinked), 300)}."
            yield Finding("channels", "warning", text, f"signoff channel link {rows[0].name} PERSON ADDRESS{where}")
