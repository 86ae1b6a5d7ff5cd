"""What front ends read. A query that takes a `Caller` returns only what that caller may see.

The others are for code that has the database: a `Gate`, and the commands that open one.
"""

from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core

__all__ = ["Core", "Loaded"]
