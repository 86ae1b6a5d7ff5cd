"""Identifiers that sort by the time at which they were made."""

import secrets
import threading
import time

_lock = threading.Lock()
_last = 0


def new_id(prefix: str) -> str:
    """The order is only a convenience for lists and indexes. No rule depends on it."""
    global _last
    with _lock:
        stamp = _last = max(_last + 1, time.time_ns() // 1000)
    return f"{prefix}_{stamp:013x}{secrets.token_hex(5)}"
