"""Facts about this process and its database that belong to no tenant."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from signoff.audit.keys import Keys, key_path
from signoff.engine.identity.known_names import check_tenant
from signoff.engine.transaction.context import Core
from signoff.model.records import ActionRow, Setting
from signoff.store import wakeups
from signoff.store.database import locate
from signoff.store.probe import is_set_up
from signoff.tools.tool import Tool

#: Front ends get these here, since they may not import where they are defined.
__all__ = ["check_tenant", "is_set_up", "locate"]

#: The setting that holds when a worker was last seen.
WORKER_SEEN = "worker"


@dataclass(frozen=True)
class Installation:
    #: The database's file or URL, and a name for it that holds no password.
    location: Path | str
    database: str
    #: Where the inbox is served, if anywhere.
    url: str | None
    executor_timeout: float
    keys: Keys
    tools: dict[str, Tool]


def describe(core: Core) -> Installation:
    tools = {tool.name: tool for tool in core.tools}
    return Installation(core.db.location, core.db.name, core.url, core.executor_timeout, core.keys, tools)


def files(core: Core) -> list[Path]:
    """The key file; and the database and the program's policy, where they are files."""
    location, own = core.db.location, core.own
    policy = [Path(own.name)] if own and not own.source.built else []
    return [key_path(location), *([location] if isinstance(location, Path) else []), *policy]


def can_run(core: Core, row: ActionRow) -> bool:
    """Whether this process has the action's tool, at its version."""
    return core.tools.of(row) is not None


def now(core: Core) -> float:
    """The database's time, or the test clock's."""
    return core.db.now()


def ping(core: Core) -> None:
    """Raises `store_unavailable` if the database does not answer."""
    core.db.get(Setting, "key")


def watch(
    core: Core, wake: Callable[[], object], task: tuple[str, str] | None = None
) -> AbstractContextManager[object]:
    """Call `wake` after each change that may end a wait: in this tenant's task, or anywhere."""
    return core.db.wakeups.watch(wakeups.topic(*task) if task else wakeups.ANY, wake)
