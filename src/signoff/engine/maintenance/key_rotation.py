"""Change to a new key. The old ones stay in the file, to decrypt old secrets and to check old seals."""

from signoff.audit.keys import Keys, add_key, key_path
from signoff.engine.transaction.change import author
from signoff.engine.transaction.context import Core, administration
from signoff.model.records import Setting


def rotate(core: Core, by: str | None) -> str:
    """The file is written first: until the database names the new key, the old one is in force."""
    path = key_path(core.db.location)
    with core.changing_task(administration("")) as change:
        fresh = Keys.open(path, add_key(path))
        change.session.insert(Setting("key", fresh.fingerprint), replace=True)
        change.event("key.rotated", author(by), public_key=fresh.public_key, replaces=core.keys.public_key)
    core.keys = fresh
    return fresh.public_key
