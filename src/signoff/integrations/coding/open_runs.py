"""The calls that a hook has let through, and whose end it has not reported. Each is a small file in the user's home."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from signoff.runtime import home

#: A session can die with calls open. The gate has long counted them as lost by then.
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Run:
    #: The name by which its end is reported.
    id: str
    tool: str
    #: A digest of the call as it runs.
    call: str
    transcript: str | None
    #: Its id in the transcript, if that is known.
    entry: str | None
    started: float = field(default_factory=time.time)
    in_background: bool = False


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


class OpenRuns:
    def __init__(self, task_id: str) -> None:
        self._folder, self._prefix = home.folder() / "running", digest(task_id)

    def __iter__(self) -> Iterator[Run]:
        """The newest first."""
        runs = []
        for path in self._folder.glob(f"{self._prefix}-*"):
            with suppress(OSError, ValueError):  # Another hook is writing or removing it.
                runs.append(Run(**json.loads(path.read_bytes())))
        return iter(sorted(runs, key=lambda run: -run.started))

    def add(self, run: Run) -> None:
        home.folder().mkdir(0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        self._path(run.id).write_text(json.dumps(asdict(run)))

    def remove(self, id: str) -> None:
        self._path(id).unlink(missing_ok=True)

    def prune(self) -> None:
        for path in self._folder.glob("*"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()

    def _path(self, id: str) -> Path:
        return self._folder / f"{self._prefix}-{digest(id)}"
