"""What every contender is asked to do."""

import itertools
import time
import uuid

_BODY = "".join(itertools.islice(itertools.cycle("Your parcel is on its way. "), 1024))

#: When the tool ran in this process, by a clock that all processes share.
effects = []


def tool():
    effects.append(time.monotonic())
    return "sent"


def new_call():
    """A new task's id, and 1 KB of arguments that no earlier call had."""
    name = uuid.uuid4().hex
    return name, {"to": f"{name}@example.com", "body": _BODY}


def is_postgres(db):
    return db.startswith("postgresql://")


def require_durability(connection, db):
    """Refuse to measure a contender that does not wait for the disk."""
    if is_postgres(db):
        ask = "SELECT 1 WHERE current_setting('fsync') = 'on' AND current_setting('synchronous_commit') = 'on'"
    else:
        ask = "SELECT 1 FROM pragma_journal_mode, pragma_synchronous WHERE journal_mode = 'wal' AND synchronous = 2"
    if not connection.execute(ask).fetchone():
        raise RuntimeError(f"{db} is not at full durability, so the figures would not compare.")
