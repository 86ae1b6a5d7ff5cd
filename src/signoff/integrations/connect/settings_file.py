"""Reads and writes another program's settings file, and keeps its link, mode, owner and byte-order mark."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from signoff.model.errors import SignoffError
from signoff.runtime import disk, home

_BOM = "\ufeff"


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._real = Path(os.path.realpath(path))
        self._read = self._now()
        self.exists = self._read is not None
        try:
            text = (self._read or b"").decode()
        except UnicodeDecodeError as error:
            raise self.refusal(f"it is not UTF-8 text (byte {error.start + 1})") from None
        self.has_bom, self.text = text.startswith(_BOM), text.removeprefix(_BOM)

    def refusal(self, why: str) -> SignoffError:
        return SignoffError("invalid_settings", f"Cannot use {self.path}: {why.rstrip('.')}. It was not changed.")

    def write(self, text: str | None) -> bool:
        """In one step, or not at all. None removes the file. Returns whether anything changed."""
        data = None if text is None else (_BOM * self.has_bom + text).encode()
        if data == self._read:
            return False
        if self._now() != self._read:
            raise self.refusal("another program has just written to it. Run the command again")
        try:
            if data is None:
                self._real.unlink()
            else:
                self._replace(data)
        except OSError as error:
            raise self.refusal(f"it cannot be written ({error.strerror})") from None
        self._read = data
        return True

    def _now(self) -> bytes | None:
        try:
            return self._real.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.refusal(f"it cannot be read ({error.strerror})") from None

    def _replace(self, data: bytes) -> None:
        self._real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._real.parent, prefix=".signoff-") as folder:
            with (new := Path(folder, self._real.name)).open("wb") as file:
                file.write(data)
                file.flush()
                disk.sync(file.fileno())
            if self._read is not None:
                disk.copy_access(self._real, new)
            new.replace(self._real)


class Record(SettingsFile):
    """What `connect` has changed, by the path of each settings file. It is kept in Signoff's home."""

    def __init__(self, name: str) -> None:
        super().__init__(home.folder() / name)
        try:
            self.files: dict[str, Any] = json.loads(self.text or "{}")
        except json.JSONDecodeError as error:
            raise self.refusal(f"it is not valid JSON ({error}). Delete it") from None

    def save(self) -> None:
        self.write(json.dumps(self.files, indent=2) if self.files else None)
