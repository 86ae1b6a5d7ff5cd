"""What `signoff doctor` says about the channels."""

import importlib.util
from collections.abc import Iterator

from signoff.engine.queries.doctor import Finding
from signoff.engine.transaction.context import Core
from signoff.notify import settings
from signoff.store import notices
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
        shared = settings.is_shared(row.kind, settings.opened(core, row))
        if importlib.util.find_spec(settings.KINDS[row.kind][2]) is None:
            fix = f"Install Signoff with the extra `{row.kind}` wherever a worker runs."
            yield Finding("channels", "problem", f"{row.name} cannot be used from here.", fix)
        elif row.problem:
            fix = f"Put the receiver right, then: signoff channel test {row.name}{where}"
            yield Finding("channels", "problem", f"{row.name} is failing: {row.problem}", fix)
        elif (not shared or row.kind in settings.CHAT) and not session.all(notices.CONTACTS, channel_id=row.id):
            text = f"Nobody is linked to {row.name}, so {'no click counts' if shared else 'it reaches nobody'}."
            yield Finding("channels", "warning", text, f"signoff channel link {row.name} PERSON ADDRESS{where}")
        else:
            yield Finding("channels", "ok", f"{row.name} has no failing delivery.")
